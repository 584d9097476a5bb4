"""Aliases of `Any` that document arguments, since TensorFlow has no type hints and callers may pass
many types.
"""

import sys
from typing import Any, TypeAlias

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
else:
    from typing_extensions import Unpack as Unpack

Unchecked: TypeAlias = Any  # A caller's argument that has not been validated yet.
Json: TypeAlias = Any  # Any value that `json.loads` returns.

TensorLike: TypeAlias = Any  # A dense tensor, or a number, list or array that converts to one.
RaggedLike: TypeAlias = Any  # A ragged or dense tensor, or nested lists.
TextLike: TypeAlias = Any  # Strings of any shape: a `str`, lists, an array or a tensor.
RawOp: TypeAlias = Any  # The Python wrapper that TensorFlow generates for a custom op.

Array: TypeAlias = Any  # A NumPy array, or a tensor of whichever framework the caller uses.
FeaturesLike: TypeAlias = Any  # One `TextLike`, a tuple of them, or a dict that holds some.
RowsLike: TypeAlias = Any  # Ids in lists, an array or a tensor, or a dict of model inputs.
Labels: TypeAlias = Any  # Labels or sample weights, which pass through untouched.
# A dict of `Array`, or a tuple that holds one with its labels, as Keras's `fit` takes.
ModelInputs: TypeAlias = Any
CorpusLike: TypeAlias = Any  # Any corpus that `pretraining_dataset` accepts.
