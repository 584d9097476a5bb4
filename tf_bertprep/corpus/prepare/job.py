"""A job of writing a corpus's examples as shards."""

import contextlib
import heapq
import io
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.messages import warn
from tf_bertprep._base.threads import Pool
from tf_bertprep._base.types import CorpusLike, Json, Unchecked
from tf_bertprep.corpus import manifest, stored_vocab
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.formats import shards
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.options import CHECKING, DECISIVE, Options
from tf_bertprep.corpus.prepare import resuming
from tf_bertprep.corpus.prepare.folder import ShardFolder, Unit
from tf_bertprep.corpus.sources.source import DocumentGroup, Pass
from tf_bertprep.vocab import VocabLike, as_vocab
from tf_bertprep.vocab.json_formats import CONFIG_FILE

_MAX_UNITS = 2**22


class Contents(NamedTuple):
    """The counts of one group's shard, and the function that writes it."""

    examples: int
    kept_tokens: int
    write: Callable[[io.RawIOBase], None]


class Job:
    """All that a worker needs to write shards. It can be pickled, for another machine."""

    _folder_type = ShardFolder

    def __init__(
        self,
        corpus: CorpusLike,
        vocab: VocabLike,
        output: str | os.PathLike[str],
        format: shards.FormatName,
        given: dict[str, Unchecked],
    ) -> None:
        """Checks everything that can be checked at the start, and writes nothing."""
        self.format = format
        self.maker = self._maker(vocab, {k: v for k, v in given.items() if k != "layout" or v})
        options = self.maker.given_options
        if options.epochs is None:
            raise ValueError("epochs=None would write shards without end; give a number.")
        self.epochs = range(options.first_epoch, options.first_epoch + options.epochs)
        _check_unit_count(options.epochs, 1)

        self.folder = self._folder_type(file_system.absolute(output))
        found = open_corpus.one(corpus, options)
        if any(path.startswith(self.folder.file("")) for path in found.files()[0]):
            raise ValueError(f"{self.folder.path} holds files of the corpus; choose a new folder.")
        with self.folder.blaming_other_runs():
            earlier = self.folder.earlier_job() or {}
        self.corpus = found.for_job(earlier.get("corpus", []), self.maker.for_store)
        self.survey = self.corpus.survey(self.maker)
        version = manifest.VERSIONS[self.folder.kind]
        # A resumed job divides a token store as it did at first, since other jobs write the other
        # parts (`shard=`).
        is_part_of_store = self.corpus.is_random_access and options.part[1] > 1
        in_stripes = not is_part_of_store or earlier.get("version", version) == version
        self._pass = Pass.of(self.maker.options)._replace(in_stripes=in_stripes)
        self.unit_count = self.corpus.unit_count(self._pass)
        _check_unit_count(options.epochs, self.unit_count)
        self._description = {
            self.folder.kind: version if in_stripes else 2,
            "options": {"format": format} | self._settings(),
            "vocab": self._vocab_record(earlier.get("vocab", {})),
            "model": self.maker.vocab.spec.stored(),
            "corpus": self.corpus.listing(),
        }
        self._correction = self._compare_with(earlier)

    def _maker(self, vocab: VocabLike, given: dict[str, Unchecked]) -> Maker:
        defaults = {"seed": 0, "layout": shards.named(self.format).default_layout}
        options = Options.of(defaults | given, *DECISIVE, CHECKING)
        if options.seed is None:
            raise TypeError("seed=None would let no job be resumed; pass an int.")
        options.require_fixed_rate("a shard")
        maker = Maker(as_vocab(vocab), options)
        if maker.recipe.layout.for_keras or maker.recipe.layout.is_flat:
            raise ValueError(
                f"layout={options.layout!r} is nested or joins rows, and a shard is a flat table; "
                "drop it here, and pass it to load_shards."
            )
        return maker

    def _settings(self) -> dict[str, Json]:
        options = self.maker.options
        count = options.prediction_count(options.max_seq_length)
        return options.recorded(*DECISIVE) | {"max_predictions": count}

    def _vocab_record(self, earlier: dict[str, Json]) -> dict[str, Json]:
        """Returns the vocabulary's size and digest. A resumed job keeps the digest that it began
        with, since the name of its claim file depends on that.
        """
        vocab, folder = self.maker.given_vocab, self.folder.path
        goes_on = earlier and stored_vocab.is_folders_own(vocab, folder, earlier.get("digest", ""))
        return earlier if goes_on else stored_vocab.record_of(vocab)

    def _save_vocab(self) -> None:
        """Keeps intact vocabulary files, since the manifest's digest may depend on their bytes."""
        own, vocab = stored_vocab.of_folder(self.folder.path), self.maker.given_vocab
        names = vocab.model.files(vocab.description.table) if own else ()
        is_whole = all(file_system.exists(self.folder.file(name)) for name in names)
        if not own or not is_whole or stored_vocab.record_of(own) != stored_vocab.record_of(vocab):
            # `save` reads an existing config file, and this one might be damaged.
            file_system.remove(self.folder.file(CONFIG_FILE))
            # The trailing slash makes `save` write a folder, even one with a name such as "a.txt".
            vocab.save(self.folder.file(""))

    def _compare_with(self, earlier: dict[str, Json] | None) -> str | None:
        if not earlier:
            return None
        return resuming.correction(self.folder.path, earlier, self._description, self.corpus)

    def groups(self, unit: Unit) -> Iterator[DocumentGroup]:
        return self.corpus.groups(self._pass._replace(epoch=unit[0]), unit[1])

    def claim(self) -> None:
        """Claims the folder. Another job may have claimed it since this one was constructed."""
        earlier = self.folder.earlier_job()
        is_replaced = self._compare_with(earlier) is not None
        self.folder.claim(self._description, replaced=earlier if is_replaced else None)
        if not earlier:
            self._compare_with(self.folder.earlier_job())

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        """Returns the shards that an earlier run left, and the units of work still to do."""
        self.claim()
        if self._correction:
            warn(f"{self.folder.path} is written again whole: {self._correction}.")
        done = self.folder.begin(self._description, afresh=bool(self._correction))
        self._save_vocab()
        units = itertools.product(self.epochs, range(self.unit_count))
        return list(itertools.chain(*done.values())), [unit for unit in units if unit not in done]

    def contents(self, group: DocumentGroup, documents: _core.Documents) -> Contents:
        examples = self.corpus.packed(group, self.maker, self.survey, documents)
        batches = map(self.maker.arrange, self.maker.all_rows(examples))
        write = shards.named(self.format).write
        return Contents(examples.count, examples.packed.kept_count, lambda to: write(to, batches))

    def finish(
        self, done: Iterable[Shard], coming: Iterable[Shard] = (), threads: int = 1
    ) -> dict[str, Json]:
        """Writes the manifest, and returns it.

        The shards in `done` can have any order and repeat. `coming` must give each of the other
        shards once, in the order of their epochs, units and names.
        """
        order = operator.attrgetter("epoch", "unit", "name")
        distinct = sorted({shard.name: shard for shard in done}.values(), key=order)
        with contextlib.closing(Pool(threads)) as pool:
            shards = heapq.merge(distinct, coming, key=order)
            return self.folder.finish(self._description, shards, pool)


def warn_of_skips(described: dict[str, Json]) -> None:
    if skipped := described.get("skipped"):
        Skips(skipped["count"], skipped["first"]).warn()


def _check_unit_count(epochs: int, unit_count: int) -> None:
    if epochs * unit_count > _MAX_UNITS:
        raise ValueError(
            f"epochs={epochs} makes more than the limit of {_MAX_UNITS} units of work, each a "
            "shard or more; use fewer epochs, or divide the corpus with shard=."
        )
