from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

VOCAB_FORMAT_VERSION: int
MAX_VOCAB_TOKENS: int
MAX_VOCAB_BYTES: int
MAX_OUTPUT_SIZE: int
CUT_WINDOW_BYTES: int

def backend() -> str: ...
def digest(serialized: bytes, /) -> str: ...
def character_forms(
    lower_case: bool, strip_accents: bool, split_cjk: bool, /
) -> dict[str, NDArray[Any]]: ...
def check_replacement_rates(mask_token_rate: float, random_token_rate: float, /) -> None: ...

class RowOptions:
    def __init__(self, max_seq_length: int, trim: str, segment_count: int) -> None: ...

class PackOptions:
    def __init__(self, strategy: str, max_seq_length: int, short_seq_rate: float) -> None: ...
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
    ) -> None: ...

class CompiledVocab:
    def __init__(self, serialized: bytes, /) -> None: ...
    @property
    def memory_bytes(self) -> int: ...
    def tokenize(
        self, texts: Iterable[str | bytes], offsets: bool, /
    ) -> dict[str, NDArray[Any]]: ...
    tokenize_by_reference = tokenize
    def preprocess_int32(
        self,
        segments: dict[str, Iterable[str | bytes]],
        options: RowOptions,
        masking: MaskOptions | None,
        seed: int | None,
        epoch: int,
        /,
    ) -> dict[str, NDArray[Any]]: ...
    preprocess_int64 = preprocess_int32

def deal(
    starts: NDArray[Any], sizes: NDArray[Any], hand: int, key: Sequence[int], **attributes: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def next_cut(
    text: bytes, pos: int, text_ends_file: bool, document_reach: int, for_split: bool, /
) -> int: ...
def pad_and_mask_int32(
    vocab: CompiledVocab,
    ids: NDArray[Any],
    segment_splits: NDArray[Any],
    segment_count: int,
    max_seq_length: int,
    masking: MaskOptions | None,
    seed: int,
    epoch: int,
    /,
) -> dict[str, NDArray[Any]]: ...

pad_and_mask_int64 = pad_and_mask_int32

def encode_tf_records(batch: Mapping[str, NDArray[Any]], rows: int, /) -> bytes: ...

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
    ) -> None: ...

class Documents:
    ids: NDArray[Any]
    sentence_splits: NDArray[Any]
    document_splits: NDArray[Any]
    # Where each document starts, and whether it may have begun in a block outside the group.
    files: NDArray[Any]
    offsets: NDArray[Any]
    is_continued: NDArray[Any]
    def __init__(
        self, vocab: CompiledVocab, runs: list[Any], options: ReadOptions, check: TextCheck, /
    ) -> None: ...
    def pack(
        self,
        options: PackOptions,
        sep_id: int | None,
        shuffle: bool,
        key: Sequence[int],
        spare_ids: NDArray[Any],
        spare_sentence_splits: NDArray[Any],
        spare_document_splits: NDArray[Any],
        second_spare: tuple[int, int],
        /,
    ) -> dict[str, Any]: ...

class WordCounts:
    def __init__(self, serialized_vocab: bytes, /) -> None: ...
    @property
    def is_empty(self) -> bool: ...
    @property
    def memory_bytes(self) -> int: ...
    @property
    def too_long_count(self) -> int: ...
    def add_texts(self, texts: Iterable[str | bytes], /) -> None: ...
    def take_lines(self, count: int, /) -> list[bytes]: ...
    def add_lines(self, lines: bytes, /) -> None: ...
    def keep_commonest(self, max_bytes: int, /) -> None: ...

class VocabLearner:
    def __init__(self, counts: WordCounts, reserved: list[str], size: int, /) -> None: ...
    @property
    def least_full_size(self) -> int: ...
    @property
    def rounds_left(self) -> int: ...
    def run_round(self) -> None: ...
    def tokens(self) -> list[str]: ...
