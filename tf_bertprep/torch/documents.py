"""Attention within each document of packed rows: by a square mask, in padded groups, or fused."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from tf_bertprep.torch.tensors import Tensor, torch

# Rows up to this width use a square mask. Wider rows are split into their documents, to avoid the
# quadratic cost.
MAX_MASKED_WIDTH = 512


class Heads(NamedTuple):
    """The inputs of one attention layer. The tensors are `[batch, heads, width, head_size]`."""

    query: Tensor
    key: Tensor
    value: Tensor
    scale: float | None = None
    dropout: float = 0.0
    # For sliding-window attention: a token sees only tokens less than this far away.
    window: int | None = None


class PaddedGroup(NamedTuple):
    """Documents of similar length, laid out as the rows of one padded batch."""

    places: Tensor  # `[documents, length]` indexes of the tokens in the flattened batch.
    is_token: Tensor


@dataclasses.dataclass(frozen=True)
class PackedDocuments:
    """The document boundaries of one batch, computed once for all layers.

    A row's padding counts as one more document.
    """

    numbers: Tensor  # Each token's document number within its row, as `[batch, width]`.
    splits: Tensor  # Document offsets in the flattened batch, as FlashAttention's `cu_seqlens`.
    longest: int
    # The documents, padded in groups for attention. Empty if a square attention mask is used
    # instead.
    groups: tuple[PaddedGroup, ...]
    # Indexes that restore the batch's token order from the concatenated groups.
    order: Tensor | None
    fuses: bool  # Whether attention without dropout uses `attend_fused`.

    @classmethod
    def of(cls, is_first: Tensor, *, is_masked: bool, fuses: bool = False) -> "PackedDocuments":
        """Builds the boundaries from `is_first`, a `[batch, width]` mask of each document's first
        token.
        """
        # The only synchronization with the device.
        starts = is_first.flatten().nonzero()[:, 0].cpu()
        splits = torch.cat([starts, starts.new_tensor([is_first.numel()])])
        groups, order = ((), None) if is_masked else _grouped(splits, is_first.device)
        longest = int(splits.diff().max())
        splits = splits.to(is_first.device, torch.int32)
        return cls(is_first.cumsum(1), splits, longest, groups, order, fuses)

    def square_mask(self) -> Tensor:
        """Returns which tokens may attend to each other, as `[batch, 1, width, width]`."""
        return self.numbers[:, None, :, None] == self.numbers[:, None, None, :]

    def attend(self, heads: Heads) -> Tensor:
        """Runs attention within each document, and returns `[batch, width, heads, head_size]`."""
        if self.fuses and not heads.dropout:
            return attend_fused(self, heads)
        if self.groups:
            return _attend_by_groups(self, heads)
        return _attend_with_mask(self.square_mask(), heads)


def _grouped(splits: Tensor, device: "torch.device") -> tuple[tuple[PaddedGroup, ...], Tensor]:
    """Groups documents by their length's power of two, so that padding less than doubles a
    group.
    """
    starts, lengths = splits[:-1], splits.diff()
    octaves, groups, taken = lengths.double().log2().ceil(), [], 0
    order = torch.empty(int(splits[-1]), dtype=torch.int64)
    for octave in octaves.unique():
        own = octaves == octave
        columns = torch.arange(int(lengths[own].max()))
        is_token = columns < lengths[own, None]
        places = starts[own, None] + columns * is_token
        order[places[is_token]] = taken + is_token.flatten().nonzero()[:, 0]
        taken += places.numel()
        groups.append(PaddedGroup(places.to(device), is_token.to(device)))
    return tuple(groups), order.to(device)


def _attend_with_mask(mask: Tensor, heads: Heads) -> Tensor:
    if heads.window is not None:
        columns = torch.arange(heads.query.shape[2], device=mask.device)
        distances = (columns[:, None] - columns).abs()
        # Every position attends to itself, since padding with nothing in its window would give NaN.
        mask = mask & (distances < heads.window) | (distances == 0)
    return torch.nn.functional.scaled_dot_product_attention(
        *heads[:3], mask, heads.dropout, scale=heads.scale, enable_gqa=_shares_keys(heads)
    ).transpose(1, 2)


@torch.compiler.disable  # type: ignore[untyped-decorator]  # Each batch has its own shapes.
def _attend_by_groups(documents: PackedDocuments, heads: Heads) -> Tensor:
    tokens, outputs = [_by_token(each) for each in heads[:3]], []
    for places, is_token in documents.groups:
        query, key, value = (each[places].transpose(1, 2) for each in tokens)
        own = heads._replace(query=query, key=key, value=value)
        outputs.append(_attend_with_mask(is_token[:, None, None], own).flatten(0, 1))
    return torch.cat(outputs)[documents.order].unflatten(0, documents.numbers.shape)


def attend_fused(documents: PackedDocuments, heads: Heads) -> Tensor:
    """Runs variable-length FlashAttention over the documents. It needs half precision."""
    # Rotary embeddings may have promoted the query and the key to float32.
    dtype = compute_dtype(heads.value)
    query, key, value = (_by_token(each).to(dtype) for each in heads[:3])
    reach = -1 if heads.window is None else heads.window - 1
    bounds = documents.splits, documents.splits, documents.longest, documents.longest
    output = _kernel()(query, key, value, *bounds, scale=heads.scale, window_size=(reach, reach))
    return output.unflatten(0, documents.numbers.shape)


def may_fuse(weight: Tensor) -> bool:
    """Returns whether the fused kernel is worth trying for a model with this weight: on CUDA, in
    half precision. `proof` then decides.
    """
    return bool(weight.is_cuda and compute_dtype(weight).itemsize == 2)


def compute_dtype(tensor: Tensor) -> "torch.dtype":
    kind = tensor.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else tensor.dtype


def _kernel() -> Callable[..., Tensor]:
    from torch.nn.attention.varlen import varlen_attn

    return varlen_attn  # type: ignore[no-any-return]


def _by_token(tensor: Tensor) -> Tensor:
    return tensor.transpose(1, 2).flatten(0, 1)


def _shares_keys(heads: Heads) -> bool:
    return bool(heads.query.shape[1] != heads.key.shape[1])
