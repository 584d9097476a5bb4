"""The three steps that take a group of text to model inputs: read, pack and mask."""

import dataclasses
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.types import Array, ModelInputs
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks, GroupKey
from tf_bertprep.corpus.options import Options
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.models.protocol import Encode
from tf_bertprep.vocab.template import BERTS

Outputs = dict[str, NDArray[Any]]  # Arrays of rows, keyed by the C++ core's output names.
Rates = NDArray[np.float64] | None  # The mask rate of each row, if it is not fixed.
# Maps an offset in a group's ids to its document's location, for messages.
Locate = Callable[[int], str]

_MARKED_EXAMPLES = 8
# The most values in each output array of one masking call, and so in a column of a Parquet shard's
# row group.
_MASKED_VALUES = 2**17
_NO_RATES = np.zeros(0)


@dataclasses.dataclass
class ShuffledExamples:
    """One group's examples, after shuffling."""

    mark: int  # A checksum of the first examples, never 0. Detects a changed corpus on resume.
    token_ends: NDArray[np.int64]  # How many tokens precede each example, and then how many in all.

    @property
    def count(self) -> int:
        return len(self.token_ends) - 1


@dataclasses.dataclass
class PackedExamples(ShuffledExamples):
    packed: _core.PackedGroup
    key: GroupKey
    locate: Locate
    store: _core.TokenStore | None = None  # The store that holds the ids, if any.


class Chosen(NamedTuple):
    """Examples to be masked. Example r is number `numbers[r]` of `groups[owners[r]]`."""

    groups: Sequence[Any]
    owners: NDArray[np.int64]
    numbers: NDArray[np.int64]

    @classmethod
    def of(cls, examples: ShuffledExamples, first: int, count: int) -> "Chosen":
        return cls([examples], np.zeros(count, np.int64), np.arange(first, first + count))

    @classmethod
    def joined(cls, runs: Sequence["Chosen"]) -> "Chosen":
        if len(runs) == 1:
            return runs[0]
        groups: list[ShuffledExamples] = []
        owners = [np.zeros(0, np.int64)]
        for run in runs:
            owners.append(run.owners + len(groups))
            groups += run.groups
        numbers = np.concatenate([owners[0], *(run.numbers for run in runs)])
        return cls(groups, np.concatenate(owners), numbers)

    def at(self, places: NDArray[Any] | slice) -> "Chosen":
        return Chosen(self.groups, self.owners[places], self.numbers[places])


class Maker:
    """Makes examples and rows as the options say, with the defaults of the vocabulary's model.

    `for_store` makes `read` hash each document.
    """

    def __init__(self, vocab: Vocab, options: Options, for_store: bool = False) -> None:
        self.for_store = for_store
        is_packed = options.strategy == "packed"
        self.given_vocab, self.given_options, self.vocab = vocab, options, vocab.for_corpus
        if options.first_position is None:
            first = vocab.description.first_position if is_packed else 0
            options = dataclasses.replace(options, first_position=first)
        if options.segmented:
            vocab.model.require_text("segmented=True")
        self.options = options
        self.segment_count = _core.PackOptions(
            options.strategy, options.max_seq_length, options.short_seq_rate
        ).segment_count
        trimming = Trimming(options.max_seq_length)
        self.recipe = Recipe(
            vocab, self.segment_count, options.layout, trimming, options, is_packed
        )
        # Packing knows BERT's template alone, so any further separator is taken off the length.
        self.special_count = vocab.template.special_count(self.segment_count)
        further = self.special_count - BERTS.special_count(self.segment_count)
        self.packed_length = options.max_seq_length - further
        self.separates_blocks = vocab.model.runs_texts_together
        self.first_position = options.first_position if is_packed else None
        self._packing = _core.PackOptions(
            options.strategy, self.packed_length, options.short_seq_rate, self.separates_blocks
        )
        self._ends = [-1 if id_ is None else id_ for id_ in (vocab.sep_id, vocab.cls_id)]
        self._masking = _core.MaskOptions(**self.recipe.mask_options)
        self.recycler: _core.ArrayRecycler | None = None
        self._is_glance = False
        self._encode: Encode | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Maker, (self.given_vocab, self.given_options, self.for_store)

    def changed(self, **options: Any) -> "Maker":
        return Maker(self.given_vocab, dataclasses.replace(self.given_options, **options))

    def recycling(self) -> "Maker":
        """Returns a copy that reuses the memory of dropped rows, for as long as the copy lives."""
        return self._copy(recycler=_core.ArrayRecycler())

    def glancing(self) -> "Maker":
        """Returns a copy whose `read` checks all of the text, but may give only its first ids."""
        return self._copy(_is_glance=True)

    def encoding_with(self, encode: Encode) -> "Maker":
        """Returns a copy that calls `encode` in place of the `tokenizers` library."""
        return self._copy(_encode=encode)

    def _copy(self, **attributes: object) -> "Maker":
        maker = object.__new__(Maker)
        vars(maker).update(vars(self), **attributes)
        return maker

    def read(self, blocks: list[Blocks], reading: Options, skips: Skips) -> _core.Documents:
        """Tokenizes the blocks into documents. `reading` has the options of the blocks' source."""
        splits, is_by_line = reading.split_sentences, self.options.strategy == "lines"
        settings = _core.ReadOptions(
            reading.document_end,
            split_text=not is_by_line and reading.documents == "line" if splits is None else splits,
            split_records=not is_by_line if splits is None else splits,
            skip_line_tails=is_by_line and not splits,
            split=reading.validation_split(),
            hashes_documents=self.for_store,
            is_segmented=self.options.segmented,
            is_glance=self._is_glance,
        )
        check, encode = reading.text_check(), self._encode or self.vocab.description.encoder
        documents = _core.Documents(self.vocab.compiled, blocks, settings, check, encode)
        if reading.on_bad == "skip":
            skips.add(blocks, check)
        return documents

    def pack(
        self,
        group: _core.TokenizedGroup,
        key: GroupKey,
        locate: Locate = str,
        store: _core.TokenStore | None = None,
    ) -> PackedExamples:
        packed = _core.PackedGroup(group, self._packing, self.options.shuffle, key)
        mark = 1 + zlib.crc32(packed.first_ids(_MARKED_EXAMPLES, *self._ends))
        return PackedExamples(
            mark, packed.id_counts(self.special_count), packed, key, locate, store
        )

    def mask(self, chosen: Chosen, rates: Rates) -> Outputs:
        """Pads and masks the examples, with the same masks as `bert_pretrain_preprocess`."""
        is_int32 = self.recipe.layout.dtype == "int32"
        try:
            return (_core.example_rows_int32 if is_int32 else _core.example_rows_int64)(
                self.vocab.compiled,
                [(each.packed, each.key.seed, each.key.epoch) for each in chosen.groups],
                chosen.owners,
                chosen.numbers,
                self.segment_count,
                self.options.max_seq_length,
                self._masking,
                _NO_RATES if rates is None else rates,
                self.first_position,
                self.recycler,
            )
        finally:
            for store in {each.store for each in chosen.groups if each.store}:
                store.check_ids_unchanged()

    def all_rows(self, examples: PackedExamples) -> Iterator[Outputs]:
        size, maker = max(1, _MASKED_VALUES // self.options.max_seq_length), self.recycling()
        for first in range(0, examples.count, size):
            yield maker.mask(Chosen.of(examples, first, min(size, examples.count - first)), None)

    def zeros(self, count: int) -> Outputs:
        """Returns `count` rows of zeros for each output."""
        shapes: dict[str, tuple[int, ...]] = {k: (count, w) for k, w in self.recipe.widths.items()}
        if self.segment_count == 2:
            shapes["pair_labels"] = (count,)
        dtype = self.recipe.layout.dtype
        return {
            k: np.zeros(shape, "float32" if k == "weights" else dtype)
            for k, shape in shapes.items()
        }

    def arrange(self, outputs: Mapping[str, Array]) -> ModelInputs:
        layout, label = self.recipe.layout, outputs.get("pair_labels")
        return layout.arrange(outputs, {} if label is None else {layout.pair_label_key: label})
