from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

VOCAB_FORMAT_VERSION: int
MAX_VOCAB_TOKENS: int
MAX_VOCAB_BYTES: int
MAX_ADDED_TOKEN_BYTES: int
MAX_OUTPUT_SIZE: int
MAX_ROW_LENGTH: int
CUT_WINDOW_BYTES: int
CHUNK_BYTES: int

def as_lists(values: NDArray[Any], lengths: NDArray[Any], /) -> list[list[Any]]: ...
def backend() -> str: ...
def digest(serialized: bytes, /) -> str: ...
def character_forms(serialized_vocab: bytes, /) -> dict[str, NDArray[Any]]: ...
def character_properties() -> dict[str, NDArray[Any]]:
    """Returns character properties as arrays indexed by code point, as Hugging Face's tokenizers
    see each character.
    """

def joins_grapheme(before: str, char: str, /) -> bool: ...
def compositions() -> dict[str, str]:
    """Each pair of characters that NFC joins, and the result."""

def step_list(steps: bytes, /) -> list[tuple[int, str, str, dict[str, str]]]:
    """Returns each normalizer step's kind, pattern and content, and its table of replacements for
    characters or graphemes.
    """

def plain_steps(steps: bytes, /) -> tuple[dict[str, str], NDArray[Any]]:
    """Normalizes each character alone, with `Steps::ExpansionOf`. Returns the replacements of those
    that change, and by code point the bits `leads | follows << 4`, which say how it can interact
    with its neighbours, or -1 if it is deleted or always needs context.
    """

def normalized(serialized_vocab: bytes, tokens: Sequence[str], /) -> list[str]: ...
def check_replacement_rates(mask_token_rate: float, random_token_rate: float, /) -> None: ...

class RowOptions:
    def __init__(
        self, max_seq_length: int, trim: str, segment_count: int, double_separator: bool
    ) -> None: ...

class PackOptions:
    def __init__(
        self,
        strategy: str,
        max_seq_length: int,
        short_seq_rate: float,
        separates_blocks: bool = False,
    ) -> None: ...
    @property
    def segment_count(self) -> int: ...

class MaskOptions:
    def __init__(
        self,
        max_predictions: int,
        mask_rate: float,
        mask_token_rate: float,
        random_token_rate: float,
        whole_word: bool,
        dense_labels: bool,
        span_lengths: Sequence[float] | None,
        segmented: bool = False,
    ) -> None: ...

class WindowOptions:
    def __init__(
        self,
        rows: RowOptions,
        extras: set[str],
        width: int | None = None,
        buckets: Sequence[int] = (),
        width_step: int = 1,
        stride: int | None = None,
        max_windows: int | None = None,
        query_cut: tuple[int, bool] | None = None,
        prefix: str = "",
        counts_characters: bool | None = None,
        with_special_tokens: bool = True,
        spaces_words: bool = True,
    ) -> None: ...

class ArrowTexts:
    def __init__(self, source: object, /) -> None: ...
    @property
    def are_texts(self) -> bool: ...
    def __len__(self) -> int: ...

Texts: TypeAlias = Iterable[str | bytes] | ArrowTexts

class TokenPrinter:
    def __init__(self, describe: Callable[[int], tuple[str, str, int]], /) -> None:
        """`describe` gives the text of an id's token, the text of the id, and their width."""

    def json_lines(self, ids: NDArray[Any], lengths: NDArray[Any], /) -> bytes: ...
    def columns(self, ids: NDArray[Any], lengths: NDArray[Any], line_width: int, /) -> bytes:
        """Returns text with each token printed above its id. A blank line separates rows, even
        those of different calls.
        """

class CompiledVocab:
    def __init__(self, serialized: bytes, /) -> None: ...
    @property
    def memory_bytes(self) -> int: ...
    def patterns(self, are_normalized: bool, /) -> list[tuple[str, int, bool]]:
        """Returns the added tokens to search for: each one's text, its id, and whether a match of
        it is passed over and stays plain text.
        """

    def model_options(self) -> dict[str, int]: ...
    def section(self, name: str, /) -> bytes: ...
    def token_bytes(self) -> list[bytes]: ...
    def tokenize(self, texts: Texts, offsets: bool, threads: int, /) -> dict[str, NDArray[Any]]: ...
    def new_decoder(self) -> Callable[[object, bool], str | list[str] | None]:
        """Returns a function of ids and `skip_special_tokens` that gives their text.

        It takes a row or a batch of rows, as lists, tuples or arrays, and leaves out -100. It
        returns None for any other input, and for an id that is not in the vocabulary.
        """

    def tokenize_by_reference(self, texts: Texts, offsets: bool, /) -> dict[str, NDArray[Any]]: ...
    def preprocess_int32(
        self,
        segments: dict[str, Texts],
        options: RowOptions,
        masking: MaskOptions,
        seed: int | None,
        epoch: int,
        threads: int,
        /,
    ) -> dict[str, NDArray[Any]]: ...
    preprocess_int64 = preprocess_int32
    def windows_int32(
        self,
        segments: Sequence[tuple[str, Texts, Sequence[int]]],
        options: WindowOptions,
        threads: int,
        /,
    ) -> dict[str, NDArray[Any]]: ...
    windows_int64 = windows_int32
    def mask_int32(
        self,
        ids: NDArray[Any],
        mask: NDArray[Any],
        word_ids: NDArray[Any],
        masking: MaskOptions,
        seed: int | None,
        epoch: int,
        threads: int,
        /,
    ) -> dict[str, NDArray[Any]]: ...
    mask_int64 = mask_int32

def deal_turns(
    run_size: int,
    weights: NDArray[Any],
    limits: NDArray[Any],
    dues: NDArray[Any],
    taken: Sequence[float],
    /,
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def deal(
    starts: NDArray[Any], sizes: NDArray[Any], hand: int, key: Sequence[int], *deck: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def next_cut(text: bytes, pos: int, text_ends_file: bool, document_reach: int, /) -> int: ...
def next_document_end(
    text: bytes, pos: int, text_ends_file: bool, is_one_line: bool, /
) -> int | None: ...
def has_visible_text(text: bytes, /) -> bool: ...
def document_hash(document: bytes, /) -> int: ...
def example_rows_int32(
    vocab: CompiledVocab,
    groups: Sequence[tuple[PackedGroup, int, int]],
    owners: NDArray[Any],
    examples: NDArray[Any],
    segment_count: int,
    max_seq_length: int,
    masking: MaskOptions,
    rates: NDArray[Any],
    first_position: int | None,
    recycler: ArrayRecycler | None,
    /,
) -> dict[str, NDArray[Any]]: ...

example_rows_int64 = example_rows_int32

def encode_tf_records(batch: Mapping[str, NDArray[Any]], rows: int, /) -> NDArray[Any]: ...
def size_of_tf_records(records: bytes, count: int, /) -> int | None: ...
def read_tf_records(
    data: bytes, first_number: int, features: Sequence[str], max_size: int, /
) -> tuple[PlacedTexts, int, str]: ...
def starts_with_tf_record(data: bytes, /) -> bool: ...
def is_example(data: bytes, /) -> bool: ...
def example_text(example: bytes, features: Sequence[str], ids_type: type[bytes], /) -> bytes: ...
def order(count: int, key: Sequence[int], /) -> NDArray[Any]: ...
def chunk_checksums(data: NDArray[Any], /) -> list[int]: ...

class TextCheck:
    skipped_count: int
    first_skipped: bytes
    def __init__(self, skips_bad_bytes: bool, allows_markup: bool) -> None: ...
    def file(self, file_name: bytes, offset: int, text: bytes, /) -> None: ...
    def record(self, file_name: bytes, number: int, text: bytes, /) -> None: ...

class ValidationSplit:
    def __init__(self, keeps_validation: bool, validation_rate: float) -> None: ...
    def keeps(self, document: bytes, /) -> bool: ...

class ReadOptions:
    def __init__(
        self,
        documents: str,
        split_text: bool,
        split_records: bool,
        skip_line_tails: bool,
        split: ValidationSplit | None,
        hashes_documents: bool,
        is_segmented: bool,
        is_glance: bool,
    ) -> None: ...

class PlacedTexts:
    byte_count: int
    def __init__(self, places_and_texts: list[tuple[int, bytes]], /) -> None: ...
    @staticmethod
    def concatenated(place: int, pieces: list[bytes | memoryview], /) -> PlacedTexts: ...
    @staticmethod
    def of_columns(
        data_and_offsets: list[tuple[Any, NDArray[Any]]], first_place: int, holds_ids: bool, /
    ) -> PlacedTexts: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[bytes]: ...
    def __getitem__(self, which: slice, /) -> PlacedTexts: ...
    def count_to_reach(self, size: int, overhead: int, /) -> int: ...
    def places(self) -> list[int]: ...
    def hold_ids(self) -> list[bool]: ...
    def faults(self) -> list[tuple[int, str]]: ...

class ShardRows:
    @staticmethod
    def of_tf_records(
        data: bytes, empty: Mapping[str, NDArray[Any]], size: int, /
    ) -> ShardRows: ...
    @staticmethod
    def of_parquet(
        data: bytes,
        rows_and_chunks: Sequence[tuple[int, Sequence[tuple[int, int]]]],
        empty: Mapping[str, NDArray[Any]],
        /,
    ) -> ShardRows: ...
    def row_sums(self, column: int, rows: NDArray[Any], /) -> NDArray[Any]: ...

def gather_shard_rows(
    shards_and_rows: Sequence[tuple[ShardRows, NDArray[Any]]], recycler: ArrayRecycler | None, /
) -> dict[str, NDArray[Any]]: ...

class FileLines:
    def __init__(self, read: Callable[[], bytes], max_record_bytes: int, /) -> None: ...
    def peek(self, count: int, /) -> list[bytes]: ...
    def skip(self, count: int, /) -> None: ...
    def read(
        self, reader: TableReader | ArticleReader, size: int, stops_at_fault: bool, /
    ) -> PlacedTexts: ...

class TableReader:
    def __init__(
        self,
        lines: FileLines,
        separator: str,
        is_quoted: bool | None,
        has_header: bool,
        columns: Sequence[int],
    ) -> None: ...

class ArticleReader:
    def __init__(self, lines: FileLines, /) -> None: ...

def read_json_lines(
    pieces: list[bytes | memoryview],
    offset: int,
    fields: Sequence[str],
    text_of_declined: Callable[[bytes, int], bytes],
    /,
) -> PlacedTexts: ...

class Documents:
    ids: NDArray[Any]
    sentence_splits: NDArray[Any]
    document_splits: NDArray[Any]
    hashes: NDArray[Any]
    # Where each document starts, and whether it may have begun in a block outside the group.
    files: NDArray[Any]
    offsets: NDArray[Any]
    is_continued: NDArray[Any]
    def __init__(
        self,
        vocab: CompiledVocab,
        runs: list[Any],
        options: ReadOptions,
        check: TextCheck,
        encode: object,
        /,
    ) -> None: ...

class ArrayRecycler: ...

class TokenizedGroup:
    def __len__(self) -> int: ...

class TextGroup(TokenizedGroup):
    def __init__(self, documents: Documents, spares: tuple[Any, ...], /) -> None: ...

class StoreCut:
    def __init__(
        self, max_seq_length: int, part_index: int, part_count: int, in_stripes: bool, /
    ) -> None: ...

class TokenStore:
    document_count: int
    fingerprint: int
    def __init__(
        self,
        folder: bytes,
        tokens: int,
        sentences: int,
        documents: int,
        has_wide_ids: bool,
        split: ValidationSplit | None,
    ) -> None: ...
    def document_at(self, place: int, /) -> int: ...
    def group_count(self, cut: StoreCut, /) -> int: ...
    def check_all(self) -> None: ...
    def check_unchanged(self) -> None: ...
    def check_ids_unchanged(self) -> None: ...

class StoreGroup(TokenizedGroup):
    def __init__(
        self, store: TokenStore, cut: StoreCut, number: int, key: Sequence[int] | None, /
    ) -> None: ...
    def copy(self) -> Documents: ...

class PackedGroup:
    id_count: int
    label_count: int  # How many pairs have the label 1.
    kept_count: int  # How many of the documents' ids the examples keep.
    def __init__(
        self, group: TokenizedGroup, options: PackOptions, shuffle: bool, key: Sequence[int], /
    ) -> None: ...
    def __len__(self) -> int: ...
    def first_ids(self, count: int, sep_id: int, cls_id: int, /) -> bytes: ...
    def id_counts(self, further: int, /) -> NDArray[Any]: ...
    def place_of(self, number: int, /) -> int: ...

class WordCounts:
    def __init__(self, serialized_vocab: bytes, /) -> None: ...
    @property
    def is_empty(self) -> bool: ...
    @property
    def memory_bytes(self) -> int: ...
    @property
    def too_long_count(self) -> int: ...
    def add_texts(self, texts: Iterable[str | bytes], threads: int, /) -> None: ...
    def take_lines(self, count: int, /) -> list[bytes]: ...
    def add_lines(self, lines: bytes, /) -> None: ...
    def add_weighted_lines(self, lines: bytes, weight: float, /) -> None: ...
    def keep_commonest(self, max_bytes: int, /) -> None: ...

class VocabLearner:
    def __init__(
        self, counts: WordCounts, reserved: list[str], size: int, is_base: bool, /
    ) -> None: ...
    @property
    def least_full_size(self) -> int: ...
    @property
    def rounds_left(self) -> int: ...
    def run_round(self) -> None: ...
    def tokens(self) -> list[str]: ...
