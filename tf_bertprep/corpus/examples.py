"""The three steps that take a group of blocks to model inputs."""

import dataclasses
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Array, ModelInputs
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.records import Skipped
from tf_bertprep.corpus.read.store import StoredGroup
from tf_bertprep.vocab import Vocab

Outputs = dict[str, NDArray[Any]]  # Rows, under the core's names.
Rates = NDArray[np.float64] | None  # The mask rate of each row, if it is not fixed.
Documents = _core.Documents | _core.StoreGroup

_MARKED_EXAMPLES = 8
_NO_RATES = np.zeros(0)


class Spares(NamedTuple):
    """The corpus's first two documents: random partners for a group that holds only one."""

    ids: NDArray[np.int32] = np.zeros(0, np.int32)
    sentence_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    document_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    second_start: tuple[int, int] = (0, 0)  # A file, and an offset in it.


@dataclasses.dataclass
class Skips:
    """What `on_bad="skip"` has dropped."""

    count: int = 0
    first: str = ""

    def add(self, group: Group, check: _core.TextCheck) -> None:
        """Takes a group, and the check that its text has been through."""
        broken = [text for run in group for text in run.texts if isinstance(text, Skipped)]
        self.count += len(broken) + check.skipped_count
        if not self.first:
            self.first = (
                broken[0].message() if broken else check.first_skipped.decode(errors="replace")
            )

    def merge(self, later: "Skips") -> None:
        self.count, self.first = self.count + later.count, self.first or later.first

    def warn(self) -> None:
        if self.count:
            warn(
                f"Skipped {self.count:,} broken record(s) or run(s) of bad bytes. "
                f"The first was {self.first}"
            )


@dataclasses.dataclass(frozen=True)
class Examples:
    """A group's examples in their final order, with the seed and epoch of their masks."""

    stages: "Stages"
    packed: _core.PackedGroup
    seed: int
    epoch: int

    def __len__(self) -> int:
        return len(self.packed)

    @property
    def mark(self) -> int:
        """A hash of the first few, above 0."""
        return 1 + zlib.crc32(self.gather(range(len(self))[:_MARKED_EXAMPLES])[0].tobytes())

    def gather(self, which: range) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[Any]]:
        """Returns their ids, the splits of their segments, and their labels if they are pairs."""
        return self.packed.gather(self.stages.vocab._compiled, which.start, len(which), which.step)

    def rows(self, which: range, rates: Rates = None) -> Outputs:
        """The masks are those of `bert_pretrain_preprocess`."""
        stages, options = self.stages, self.stages.options
        ids, splits, labels = self.gather(which)
        dtype = stages.recipe.layout.dtype
        run = _core.pad_and_mask_int32 if dtype == "int32" else _core.pad_and_mask_int64
        outputs = run(
            stages.vocab._compiled,
            ids,
            splits,
            stages.segment_count,
            options.max_seq_length,
            stages.native_masking,
            self.seed,
            self.epoch,
            _NO_RATES if rates is None else rates,
            options.first_position if options.strategy == "packed" else None,
            options.segmented,
        )
        return outputs | (
            {"pair_labels": labels.astype(dtype)} if stages.segment_count == 2 else {}
        )

    def slices(self, size: int) -> Iterator[Outputs]:
        every = range(len(self))
        return (self.rows(every[begin : begin + size]) for begin in every[::size])


def with_ids(documents: Documents) -> _core.Documents:
    """For counting. Those of a store are copied out of it."""
    return documents.copy() if isinstance(documents, _core.StoreGroup) else documents


class Stages:
    def __init__(self, vocab: Vocab, options: Options, hashes_documents: bool = False) -> None:
        self.given_vocab, self.vocab = vocab, vocab._for_corpus
        self.options = options.for_model(vocab)
        self.segment_count = options.segment_count
        self._hashes_documents = hashes_documents
        self.recipe = options.recipe(vocab)
        self.native_masking = _core.MaskOptions(**self.recipe.mask_options)
        self._packing = options.packing(vocab)
        self._reading = _core.ReadOptions(
            options.documents,
            split_text=options.splits_sentences(of_records=False),
            split_records=options.splits_sentences(of_records=True),
            skip_line_tails=options.skips_line_tails,
            split=options.validation_split(),
            hashes_documents=hashes_documents,
            is_segmented=options.segmented,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Stages, (self.given_vocab, self.options, self._hashes_documents)

    def read(self, group: Group, skips: Skips | None = None) -> Documents:
        if isinstance(group, StoredGroup):
            return group.documents
        check = self.options.text_check()
        documents = _core.Documents(self.vocab._compiled, group, self._reading, check)
        if skips is not None and self.options.on_bad == "skip":
            skips.add(group, check)
        return documents

    def pack(self, documents: Documents, spares: Spares, key: Sequence[int]) -> Examples:
        """`key` begins with the seed and the epoch."""
        group: _core.Group = (
            _core.TextGroup(documents, spares)
            if isinstance(documents, _core.Documents)
            else documents
        )
        packed = _core.PackedGroup(group, self._packing, self.options.shuffle, key)
        return Examples(self, packed, seed=key[0], epoch=key[1])

    def zeros(self, count: int) -> Outputs:
        """Returns so many rows of each output."""
        shapes: dict[str, tuple[int, ...]] = {k: (count, w) for k, w in self.recipe.widths.items()}
        shapes |= {"pair_labels": (count,)} if self.segment_count == 2 else {}
        dtype = self.recipe.layout.dtype
        return {
            k: np.zeros(shape, "float32" if k == "weights" else dtype)
            for k, shape in shapes.items()
        }

    def arrange(self, outputs: Mapping[str, Array]) -> ModelInputs:
        layout, label = self.recipe.layout, outputs.get("pair_labels")
        return layout.arrange(outputs, {} if label is None else {layout.pair_label_key: label})
