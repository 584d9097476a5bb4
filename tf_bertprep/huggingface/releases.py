"""Whether the installed transformers is one whose private method the drop-in can replace."""

import dataclasses
import inspect
from typing import Any

from tf_bertprep.huggingface.calls import CallOptions

_MAJOR_VERSION = "5"
_USED_METHODS = (
    "_encode_plus",
    "_get_padding_truncation_strategies",
    "set_truncation_and_padding",
    "_eventual_warn_about_too_long_sequence",
)


def is_known(transformers: Any) -> bool:
    plain: Any = getattr(transformers, "TokenizersBackend", None)
    if transformers.__version__.split(".")[0] != _MAJOR_VERSION:
        return False
    if not all(hasattr(plain, name) for name in _USED_METHODS):
        return False
    ours = [field.name for field in dataclasses.fields(CallOptions)]
    theirs = list(inspect.signature(plain._encode_plus).parameters)
    return theirs == ["self", "text", "text_pair", *ours, "kwargs"]
