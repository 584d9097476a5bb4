"""Notices when any object of the `tokenizers` package is changed.

A user may change the Rust tokenizer behind a transformers tokenizer at any time, through any
reference to it or to one of its steps. Reading its state on every call would take up to 20 times as
long as tokenizing a word, and would still miss a replaced model. Its classes cannot be subclassed.
So `watch` wraps the methods that change them: each does what it did, and then notes the change.
"""

import functools
import inspect
import weakref
from collections.abc import Callable
from typing import Any

from tf_bertprep._base import extras

# Any other public method of `Tokenizer` counts as a change, so that a method of a later release
# can only cost time. transformers sets padding and truncation anew in each call.
_HARMLESS_PREFIXES = (
    *("_", "async_decode", "async_encode", "decode", "encode", "from_", "get_", "id_to_token"),
    *("num_", "post_process", "save", "to_", "token_to_id"),
    *("enable_padding", "enable_truncation", "no_padding", "no_truncation"),
)

# A new object after every change. While it is the same, no tokenizer has changed.
latest = object()
_model_versions: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()


def model_version(backend: Any) -> object:
    """Returns the same object until the backend's model is replaced or trained."""
    return _model_versions.setdefault(backend, object())


@functools.cache
def watch() -> None:
    """Wraps the methods that change `tokenizers` objects, so that each change is noted. Raises
    TypeError if the installed release does not let its classes be patched.
    """
    tokenizers = extras.load("tokenizers")
    backend = tokenizers.Tokenizer
    effects = dict.fromkeys(_unknown_methods(backend), _changes_any_model) | {
        "add_special_tokens": _keeps_the_model,
        "add_tokens": _keeps_the_model,
        "__setattr__": _sets_attribute,
        "__setstate__": _replaces_the_model,
    }
    for name, effect in effects.items():
        setattr(backend, name, _noting(getattr(backend, name), effect))
    step_classes = (
        tokenizers.models.Model,
        tokenizers.normalizers.Normalizer,
        tokenizers.pre_tokenizers.PreTokenizer,
        tokenizers.processors.PostProcessor,
    )
    for base in step_classes:
        base.__setattr__ = _noting(base.__setattr__, _keeps_the_model)
        for sequence in base.__subclasses__():
            if "__setitem__" in vars(sequence):
                sequence.__setitem__ = _noting(sequence.__setitem__, _keeps_the_model)


def _unknown_methods(backend: type) -> list[str]:
    return [
        name
        for name, member in vars(backend).items()
        if inspect.ismethoddescriptor(member) and not name.startswith(_HARMLESS_PREFIXES)
    ]


def _noting(method: Callable[..., Any], effect: Callable[..., None]) -> Callable[..., Any]:
    """`effect` takes the method's positional arguments, and updates the versions of models."""

    @functools.wraps(method)
    def noting(*arguments: Any, **options: Any) -> Any:
        global latest
        try:
            return method(*arguments, **options)
        finally:
            effect(*arguments)
            latest = object()

    return noting


def _keeps_the_model(*_: Any) -> None:
    pass


def _replaces_the_model(backend: Any, *_: Any) -> None:
    _model_versions.pop(backend, None)


def _sets_attribute(backend: Any, name: str, _: Any) -> None:
    if name == "model":
        _replaces_the_model(backend)


def _changes_any_model(*_: Any) -> None:
    """Training changes a model in place, and several backends may share that model."""
    _model_versions.clear()
