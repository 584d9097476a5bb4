"""The shards that `prepare` wrote, as a source of examples that are masked already."""

import dataclasses
import functools
import hashlib
import io
import itertools
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._rows.layouts import IGNORED_LABEL, LayoutName
from tf_bertprep.corpus import manifest, parts
from tf_bertprep.corpus.examples import Chosen, Maker, Outputs, Rates, ShuffledExamples
from tf_bertprep.corpus.formats import shards
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.source import ExampleSource, Pass, RawGroup, Survey
from tf_bertprep.vocab import Vocab

# The most values in one output array of a group. A larger shard is read and shuffled one range of
# rows at a time.
_GROUP_VALUES = 2**22


@dataclasses.dataclass
class _Rows(ShuffledExamples):
    held: _core.ShardRows
    places: NDArray[np.int64]  # The indexes in `held` of the rows to give, in their new order.


_Decode = Callable[[], _Rows]


class Shards(ExampleSource[_Decode]):
    """Prepared shards. A unit of work is the rows of one shard file that `shard=` selects."""

    reads_on_any_thread = True

    def __init__(self, folder: str, layout: LayoutName | None, given: Options) -> None:
        """`given` has the options of `load_shards`."""
        self.name = folder = file_system.pinned(file_system.absolute(folder))
        if manifest.kind_of(folder) == manifest.STORE:
            raise ValueError(f"{folder} is a token store; pass it to pretraining_dataset.")
        described = manifest.finished(folder, manifest.SHARDS)
        stored = described["options"]
        shaping = ("strategy", "max_seq_length", "layout", *Options.names("masking"))
        written = Options(**{name: stored[name] for name in shaping if name in stored})
        self._written = Maker(Vocab.load(folder), written)
        self._format = shards.named(stored["format"])
        self.maker = self._written.changed(
            layout=layout or written.layout,
            shuffle=given.shuffle,
            shard=given.shard,
            seed=given.seed,
            batch_size=given.batch_size,
        )
        empty = self._written.zeros(0)
        # The core's name for each stored column, in the order of the file.
        self._names: dict[str, str] = self._written.arrange({name: name for name in empty})
        self._empty = {stored: empty[name] for stored, name in self._names.items()}
        self.group_rows = max(1, _GROUP_VALUES // written.max_seq_length)
        listed, entries = manifest.shards_in(folder, [described]), file_system.entries(folder)
        starts = list(itertools.accumulate((shard.examples for shard in listed), initial=0))
        own = parts.of_examples(starts[-1], given.part)
        self.stretches = [
            (shard, rows)
            for shard, start in zip(listed, starts, strict=False)
            if (rows := range(shard.examples)[max(0, own.start - start) : max(0, own.stop - start)])
        ]
        for shard, _ in self.stretches:
            if shard.name not in entries or entries[shard.name].size != shard.bytes:
                raise self._damage(shard)

    def _path_of(self, shard: Shard) -> str:
        return os.path.join(self.name, shard.name)

    def _damage(self, shard: Shard) -> ValueError:
        return ValueError(
            f"{self._path_of(shard)} is missing, cut or damaged; run the command that wrote it "
            "again."
        )

    def fingerprint(self) -> str:
        return hashlib.sha256(ascii(self.stretches).encode()).hexdigest()[:16]

    def unit_count(self, pass_: Pass) -> int:
        return len(self.stretches)

    def groups(self, pass_: Pass, unit: int) -> Iterator[RawGroup[_Decode]]:
        index = int(_order(len(self.stretches), pass_, -1)[unit])
        (shard, own), size = self.stretches[index], self.group_rows
        every_row = range(shard.examples)
        stretches = [every_row[first : first + size] for first in every_row[::size]]
        for number, (decode, first) in enumerate(self._read(shard, stretches)):
            rows = stretches[number]
            if kept := range(max(rows.start, own.start), min(rows.stop, own.stop)):
                order = _order(len(kept), pass_, unit + (number << 32))
                places = order + (first + kept.start - rows.start)
                data = functools.partial(self._decoded, decode, places, index)
                yield RawGroup(pass_, unit, number, data)

    def _decoded(
        self, decode: Callable[[], _core.ShardRows], places: NDArray[np.int64], index: int
    ) -> _Rows:
        try:
            held = decode()
            lengths = held.row_sums(list(self._names.values()).index("mask"), places)
        except ValueError as error:
            raise ValueError(f"{self._path_of(self.stretches[index][0])}: {error}") from None
        return _Rows(1 + index, np.append(0, lengths.cumsum()), held, places)

    def examples(
        self, group: RawGroup[_Decode], maker: Maker, survey: Survey, skips: Skips
    ) -> _Rows:
        return group.data()

    def rows(self, chosen: Chosen, maker: Maker, rates: Rates) -> Outputs:
        """Gathers the chosen rows. Shards are never in a mixture, so each group's rows are
        adjacent.
        """
        groups, owners, numbers = chosen
        wanted = [(each.held, each.places[numbers[owners == i]]) for i, each in enumerate(groups)]
        stored = _core.gather_shard_rows(wanted, maker.recycler)
        outputs = {self._names[name]: values for name, values in stored.items()}
        return _relabelled(outputs, self._written, self.maker)

    def _read(self, shard: Shard, stretches: Sequence[range]) -> Iterator[shards.UndecodedRows]:
        """Checks the whole file first. One that is too large to hold is read twice."""
        with file_system.open_binary(self._path_of(shard)) as file:
            is_large, digest = len(stretches) > 1, hashlib.sha256()
            content = b"" if is_large else file.read()
            for piece in file_system.pieces_of(file) if is_large else [content]:
                digest.update(piece)
            if digest.hexdigest() != shard.sha256:
                raise self._damage(shard)
            data = file if is_large else io.BytesIO(content)
            data.seek(0)
            yield from self._format.read(data, stretches, self._empty)


def _order(count: int, pass_: Pass, key: int) -> NDArray[np.int64]:
    found = _core.order(count, (*pass_[:2], key)) if pass_.shuffle else np.arange(count)
    return found.astype(np.int64)


def _relabelled(outputs: Outputs, written: Maker, wanted: Maker) -> Outputs:
    """Converts outputs to another layout's types and kind of labels. Those not stored are 0."""
    was_dense, is_dense = (maker.recipe.layout.dense_labels for maker in (written, wanted))
    result = {
        name: outputs[name].astype(empty.dtype, copy=False)
        if name in outputs and (name != "labels" or was_dense == is_dense)
        else np.zeros((len(outputs["ids"]), *empty.shape[1:]), empty.dtype)
        for name, empty in wanted.zeros(0).items()
    }
    if was_dense and not is_dense:
        rows, positions = np.nonzero(outputs["labels"] != IGNORED_LABEL)
        chosen = rows, np.arange(len(rows)) - np.searchsorted(rows, rows)
        result["positions"][chosen], result["weights"][chosen] = positions, 1
        result["labels"][chosen] = outputs["labels"][rows, positions]
    elif is_dense and not was_dense:
        rows, slots = np.nonzero(outputs["weights"])
        result["labels"].fill(IGNORED_LABEL)
        result["labels"][rows, outputs["positions"][rows, slots]] = outputs["labels"][rows, slots]
    return result
