from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

VOCAB_FORMAT_VERSION: int
MAX_VOCAB_TOKENS: int
MAX_VOCAB_BYTES: int
CUT_WINDOW_BYTES: int

def backend() -> str: ...
def digest(serialized: bytes, /) -> str: ...
def character_forms(
    lower_case: bool, strip_accents: bool, split_cjk: bool, /
) -> dict[str, NDArray[Any]]: ...
def check_document_end(name: str, /) -> None: ...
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
    def tokenize(self, texts: Iterable[str | bytes], offsets: bool, /) -> list[NDArray[Any]]: ...
    tokenize_by_reference = tokenize
    def preprocess_int32(
        self,
        segments: dict[str, Iterable[str | bytes]],
        options: RowOptions,
        masking: MaskOptions | None,
        seed: int | None,
        epoch: int,
        /,
    ) -> list[NDArray[Any]]: ...
    preprocess_int64 = preprocess_int32
