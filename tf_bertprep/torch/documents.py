"""The documents of a batch of packed rows, and three ways to attend within each of them."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from tf_bertprep.torch.tensors import Tensor, torch

# Rows up to this width get a square mask. Wider rows are taken apart into their documents.
MAX_MASKED_WIDTH = 512


class Heads(NamedTuple):
    """One layer's input to attention. The tensors are `[batch, heads, width, head_size]`."""

    query: Tensor
    key: Tensor
    value: Tensor
    scale: float | None = None
    dropout: float = 0.0
    window: int | None = None  # A token sees the tokens that are less than this far from it.


class PaddedGroup(NamedTuple):
    """Documents of like length, as the rows of a padded batch."""

    places: Tensor  # Of their tokens in the flattened batch.
    is_token: Tensor


@dataclasses.dataclass(frozen=True)
class PackedDocuments:
    """Is worked out once for a batch, and serves every layer. Padding counts as a document."""

    numbers: Tensor  # Of each token's document, as `[batch, width]`.
    splits: Tensor  # Where each document begins in the flattened batch, and where the last ends.
    longest: int
    groups: tuple[PaddedGroup, ...]  # Empty if a square mask serves.
    order: Tensor | None  # Takes the groups' rows, end to end, back to the batch's order.
    fuses: bool  # Whether the layers that have no dropout use `attend_fused`.

    @classmethod
    def of(cls, is_first: Tensor, *, is_masked: bool, fuses: bool = False) -> "PackedDocuments":
        """`is_first` marks the first token of each document, as `[batch, width]`."""
        starts = is_first.flatten().nonzero()[:, 0].cpu()  # The one wait for the device.
        splits = torch.cat([starts, starts.new_tensor([is_first.numel()])])
        groups, order = ((), None) if is_masked else _grouped(splits, is_first.device)
        longest = int(splits.diff().max())
        splits = splits.to(is_first.device, torch.int32)
        return cls(is_first.cumsum(1), splits, longest, groups, order, fuses)

    def square_mask(self) -> Tensor:
        """Whether one token may see another, as `[batch, 1, width, width]`."""
        return self.numbers[:, None, :, None] == self.numbers[:, None, None, :]

    def attend(self, heads: Heads) -> Tensor:
        """Returns `[batch, width, heads, head_size]`."""
        if self.fuses and not heads.dropout:
            return attend_fused(self, heads)
        if self.groups:
            return _attend_by_groups(self, heads)
        return _attend_under(self.square_mask(), heads)


def _grouped(splits: Tensor, device: "torch.device") -> tuple[tuple[PaddedGroup, ...], Tensor]:
    """No document of a group is twice as long as another, so a group's padding is bounded."""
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


def _attend_under(mask: Tensor, heads: Heads) -> Tensor:
    if heads.window is not None:
        columns = torch.arange(heads.query.shape[2], device=mask.device)
        distances = (columns[:, None] - columns).abs()
        # Padding that is far from its document must still see something.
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
        outputs.append(_attend_under(is_token[:, None, None], own).flatten(0, 1))
    return torch.cat(outputs)[documents.order].unflatten(0, documents.numbers.shape)


def attend_fused(documents: PackedDocuments, heads: Heads) -> Tensor:
    """FlashAttention over the documents, with no mask. It needs half precision."""
    dtype = compute_dtype(heads.value)  # Rotary positions may have widened the other two.
    query, key, value = (_by_token(each).to(dtype) for each in heads[:3])
    reach = -1 if heads.window is None else heads.window - 1
    bounds = documents.splits, documents.splits, documents.longest, documents.longest
    output = _kernel()(query, key, value, *bounds, scale=heads.scale, window_size=(reach, reach))
    return output.unflatten(0, documents.numbers.shape)


def may_fuse(weight: Tensor) -> bool:
    """Whether PyTorch may have a kernel for a model with this weight. The proof decides."""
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
