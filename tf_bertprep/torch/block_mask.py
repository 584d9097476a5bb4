"""The attention mask of packed rows, under which each token attends to its own document alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.torch.tensors import torch

_HIDDEN = np.finfo(np.float32).min
_MOVES = "__getitem__ cat clone contiguous cpu cuda detach expand new pin_memory stack to view"
_USES = "__add__ __iadd__ __radd__ add add_ scaled_dot_product_attention"


class BlockMask(torch.Tensor):  # type: ignore[misc]
    """Scores to add, as `[batch, 1, length, length]`, which is what transformers' models take.

    No one dtype suits every kind of attention and precision, so it takes that of whatever it is
    added to. And `Trainer` counts tokens by the sum of a mask, so that is its sum. As a plain
    tensor it is still right in float32.
    """

    @classmethod
    def of(cls, document_ids: NDArray[Any]) -> "BlockMask":
        *batch, length = document_ids.shape
        ids = document_ids.reshape(-1, length)
        # Padding must attend to something, and its own place stays hidden for the count.
        own = np.maximum(ids, 1)
        # A document's tokens all see the same, so that is worked out once and copied.
        is_first = np.diff(own, prepend=0) != 0
        is_seen = own[is_first][:, None] == ids[is_first.nonzero()[0]]
        scores = np.where(is_seen, np.float32(0), _HIDDEN).take(is_first.cumsum() - 1, 0)
        shape = *batch, 1, length, length
        mask: BlockMask = torch.from_numpy(scores.reshape(shape)).as_subclass(cls)
        return mask

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Any],
        types: Sequence[type],
        values: Sequence[Any] = (),
        options: Mapping[str, Any] | None = None,
    ) -> Any:
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name in _MOVES.split():
            return super().__torch_function__(function, types, values, options)
        with torch._C.DisableTorchFunctionSubclass():
            if name == "sum" and len(values) == 1 and not options:
                return (values[0].diagonal(dim1=-2, dim2=-1) == 0).sum()
            scores = [x for x in values if type(x) is torch.Tensor and x.is_floating_point()]
            if name in _USES.split() and scores:

                def alike(value: Any) -> Any:
                    return value.to(scores[0].dtype) if isinstance(value, cls) else value

                values, options = (
                    list(map(alike, values)),
                    {k: alike(v) for k, v in options.items()},
                )
            return function(*values, **options)


def keeping_documents_apart(batch: Any) -> Any:
    """Takes NumPy arrays in any layout."""
    if isinstance(batch, dict) and {"attention_mask", "document_ids"} <= batch.keys():
        return batch | {"attention_mask": BlockMask.of(batch["document_ids"])}
    return batch
