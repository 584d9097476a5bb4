"""Reads back the shards that `prepare` wrote, as a feed like any corpus's."""

import dataclasses
import functools
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import Unchecked
from tf_bertprep._rows.layouts import IGNORED_LABEL
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.source import Made
from tf_bertprep.corpus.examples.stages import Outputs, Rates, Skips, Stages
from tf_bertprep.corpus.options import WHOLE, Batching, Options, Part
from tf_bertprep.corpus.shards import formats
from tf_bertprep.corpus.shards.folder import STORE_KEY, Shard, ShardFolder
from tf_bertprep.vocab import Vocab

# What decides the features of a shard.
_SHAPING = (
    "strategy",
    "max_seq_length",
    "max_predictions",
    "mask_rate",
    "mask_token_rate",
    "layout",
)


class ShardFeed(Feed):
    def __init__(self, folder: str | os.PathLike[str], settings: Mapping[str, Unchecked]) -> None:
        """`settings` has the options of `load_shards`."""
        shards = ShardFolder(file_system.absolute(folder))
        if shards.kind() == STORE_KEY:
            raise ValueError(f"{shards.path} is a token store; pass it to pretraining_dataset.")
        manifest = shards.finished()
        stored = manifest["options"]
        written = Stages(Vocab.load(shards.path), Options(**{k: stored[k] for k in _SHAPING}))
        options = dataclasses.replace(
            written.options,
            layout=settings["layout"] or stored["layout"],
            shuffle=settings["shuffle"],
            shard=settings["shard"],
        )
        self._given = options
        self._set(
            Stages(written.vocab, options),
            Batching(batch_size=settings["batch_size"], seed=settings["seed"]),
        )
        files = _Files(shards, written, formats.named(stored["format"]))
        self.sources = [_Shards(files, shards.shards_in([manifest]), options)]


class _Files(NamedTuple):
    folder: ShardFolder
    written: Stages
    format: formats.ShardFormat

    def check_size(self, shard: Shard) -> None:
        path = self.folder.file(shard.name)
        if not file_system.exists(path) or file_system.size_and_time(path)[0] != shard.bytes:
            raise _damage(path)

    def read(self, shard: Shard) -> Outputs:
        path = self.folder.file(shard.name)
        with file_system.open_binary(path) as file:
            data = file.read()
        if hashlib.sha256(data).hexdigest() != shard.sha256:
            raise _damage(path)
        outputs = self.written.zeros(shard.examples)
        try:
            self.format.read(data, self.written.arrange(outputs), shard.examples)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        return outputs


def _damage(path: str) -> ValueError:
    return ValueError(f"{path} is missing, cut or damaged; run the command that wrote it again.")


class _Shards:
    """A part is one stretch of the manifest's examples, so parts differ by at most one."""

    weight = 1.0
    turn = WHOLE
    is_cheap_to_skip = False

    def __init__(self, files: _Files, shards: list[Shard], options: Options) -> None:
        self._files, self._shuffles = files, options.shuffle
        index, count = options.part
        starts = list(itertools.accumulate((shard.examples for shard in shards), initial=0))
        first, end = (starts[-1] * each // count for each in (index, index + 1))
        self._stretches = [
            (shard, rows)
            for shard, start in zip(shards, starts, strict=False)
            if (rows := range(shard.examples)[max(0, first - start) : max(0, end - start)])
        ]
        self.unit_count = len(self._stretches)
        for shard, _ in self._stretches:
            files.check_size(shard)

    def fingerprint(self) -> str:
        return hashlib.sha256(ascii(self._stretches).encode()).hexdigest()[:16]

    def groups(
        self,
        stages: Stages,
        pass_key: tuple[int, int],
        worker: Part,
        first: tuple[int, int],
    ) -> Iterator[Callable[[], Made]]:
        def order(count: int, unit: int) -> NDArray[np.int64]:
            found = _core.order(count, [*pass_key, unit]) if self._shuffles else np.arange(count)
            return found.astype(np.int64)

        def read(unit: int, number: int) -> Made:
            shard, rows = self._stretches[number]
            outputs = _relabelled(self._files.read(shard), self._files.written, stages)
            places = order(len(rows), unit) + rows.start
            return Made(unit, 0, _Rows(outputs, places, 1 + number), Skips())

        numbers = enumerate(order(self.unit_count, -1).tolist())
        return (
            functools.partial(read, *each) for each in itertools.islice(numbers, first[0], None)
        )


@dataclasses.dataclass(frozen=True)
class _Rows:
    outputs: Outputs
    places: NDArray[np.int64]
    mark: int

    def __len__(self) -> int:
        return len(self.places)

    def rows(self, which: range, rates: Rates = None) -> Outputs:
        places = self.places[which.start : which.stop : which.step]
        return {name: values[places] for name, values in self.outputs.items()}


def _relabelled(outputs: Outputs, written: Stages, wanted: Stages) -> Outputs:
    """Gives them the types of another layout, and its kind of labels."""
    was_dense, is_dense = (stages.recipe.layout.dense_labels for stages in (written, wanted))
    result = wanted.zeros(len(outputs["ids"]))
    for name, values in outputs.items():
        if name != "labels" or was_dense == is_dense:
            result[name] = values.astype(result[name].dtype, copy=False)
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
