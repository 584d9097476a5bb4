"""Writes the serialized vocabulary that the core reads. docs/formats.md defines it."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from tf_bertprep import _core
from tf_bertprep.vocab.options import TextOptions

Lines = dict[str, int | str]  # The options of a serialized vocabulary, by name.

# Token stores and saved states hold a digest of these bytes, so this order must never change.
_ORDER_OF_VERSION_1 = (
    *("lower_case", "strip_accents", "split_cjk", "keep_special_tokens", "max_chars_per_word"),
    *("unk_id", "cls_id", "sep_id", "mask_id", "pad_id", "kept_ids", "huggingface_rules"),
    *("wordpiece_size", "clean_text", "strip_marks"),
    *("double_separator", "number_segments", "trim_offsets", "ids_only"),
    *("split_words", "max_bytes_per_word", "tokenizer_digest"),
)


@dataclasses.dataclass(frozen=True, eq=False)
class Encoded:
    data: bytes = dataclasses.field(repr=False)
    digest: str


def text_lines(options: TextOptions) -> Lines:
    lines: Lines = {name: int(value) for name, value in vars(options).items() if name != "rules"}
    return lines | ({"huggingface_rules": 1} if options.rules == "huggingface" else {})


def encode(tokens: Sequence[str], options: Mapping[str, int | str]) -> Encoded:
    """Serializes a vocabulary in version 1 of the format, in which each token has a line."""
    ordered = {name: options[name] for name in _ORDER_OF_VERSION_1 if name in options}
    with _refusing_surrogates():
        return _checked(_header(1, ordered | dict(options)) + "\n".join([*tokens, ""]).encode())


def encode_sections(
    tokens: Sequence[str], options: Mapping[str, int | str], sections: Mapping[str, bytes]
) -> Encoded:
    """Serializes a vocabulary in version 2 of the format, in which the tokens and the model's
    tables are sections of bytes.
    """
    with _refusing_surrogates():
        sections = {"tokens": b"\xff".join([*map(str.encode, tokens), b""]), **sections}
    sizes = {f"section {name}": len(data) for name, data in sections.items()}
    return _checked(b"".join([_header(2, {**options, **sizes}), *sections.values()]))


def _header(version: int, options: Mapping[str, int | str]) -> bytes:
    lines = (f"{name} {value}" for name, value in options.items())
    return "\n".join([f"bertprep-vocab {version}", *lines, "", ""]).encode()


@contextlib.contextmanager
def _refusing_surrogates() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        found = error.object[error.start]
        raise ValueError(f"A token holds the lone surrogate {found!r}; remove it.") from None


def _checked(data: bytes) -> Encoded:
    if len(data) > _core.MAX_VOCAB_BYTES:
        raise ValueError(f"A vocabulary may have at most {_core.MAX_VOCAB_BYTES} bytes.")
    return Encoded(data, _core.digest(data))
