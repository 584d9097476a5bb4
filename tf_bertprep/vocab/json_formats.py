"""The file names of a checkpoint, and helpers that read and write its JSON files."""

import contextlib
import gc
import json
from collections.abc import Iterator, Mapping

import msgspec

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import Json

VOCAB_FILE = "vocab.txt"
TOKENIZER_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"
MODEL_FILE = "config.json"


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the garbage collector while a large JSON file is parsed.

    A Unigram vocabulary has a list for each token, and allocating them triggers many collections.
    With TensorFlow's objects in memory, those take longer than the rest of loading XLM-R.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_object(path: str) -> dict[str, Json]:
    # The size limit allows for JSON's syntax around each token.
    text = file_system.read_text(path, 4 * _core.MAX_VOCAB_BYTES)
    try:
        with collector_paused():
            parsed = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise ValueError(f"{path} holds no JSON object, so it is not a tokenizer's file.")
    return parsed


def render(value: Mapping[str, Json]) -> str:
    # The same text as with `indent=2`, which would switch to the slow encoder in pure Python.
    return msgspec.json.format(json.dumps(value), indent=2) + "\n"


@contextlib.contextmanager
def expecting_layout(path: str) -> Iterator[None]:
    """Turns a validation error or a `TypeError` into a `ValueError` that names the file."""
    try:
        yield
    except (TypeError, msgspec.ValidationError) as error:
        raise ValueError(f"{path} is not laid out as expected: {error}") from None
