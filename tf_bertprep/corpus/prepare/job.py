"""A job of writing a corpus's examples as shards."""

import dataclasses
import hashlib
import io
import itertools
import json
import os
from collections.abc import Callable
from typing import NamedTuple

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import CorpusLike, Json, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Documents, Skips, Stages
from tf_bertprep.corpus.options import Options, refuse_unknown
from tf_bertprep.corpus.read import sources
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey, Plan
from tf_bertprep.corpus.read.store import Store
from tf_bertprep.corpus.shards import formats, resuming
from tf_bertprep.corpus.shards.folder import Shard, ShardFolder, Unit
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.model_spec import ModelSpec

_MAX_UNITS = 2**22
_BATCH_VALUES = 2**17  # Of one output. A batch is also a row group of Parquet.


class Contents(NamedTuple):
    """What one group gives its shard."""

    examples: int
    kept_tokens: int
    write: Callable[[io.RawIOBase], None]


class Job:
    """All that a worker needs. It can be pickled, and so sent to another machine."""

    _folder_type = ShardFolder

    def __init__(
        self,
        corpus: CorpusLike,
        vocab: VocabLike,
        output: str | os.PathLike[str],
        *,
        seed: int = 0,
        format: formats.FormatName = "tfrecord",
        layout: LayoutName | None = None,
        **other_options: Unchecked,
    ) -> None:
        """Checks everything that can be checked at the start, and writes nothing."""
        refuse_unknown(other_options, Options)
        self.seed, self.format = arguments.integer("seed", seed), format
        self.stages = self._stages(as_vocab(vocab), layout, **other_options)
        options = self.stages.options
        if options.epochs is None:
            raise ValueError("epochs=None would write shards without end; give a number.")
        self.epochs = range(options.first_epoch, options.first_epoch + options.epochs)
        _check_unit_count(options.epochs, 1)

        self.folder = self._folder_type(file_system.absolute(output))
        found, earlier = self._opened(corpus, options)
        if earlier:
            if other_options.get("first_position") is None and options.strategy == "packed":
                other_options["first_position"] = earlier["options"].get("first_position")
            vocab = _as_begun(self.stages.given_vocab, earlier)
            self.stages = self._stages(vocab, layout, **other_options)
        self.plan, self.spares, _ = survey.surveyed(found, self.stages)
        self.plan.refuse_turns("prepare")
        _check_unit_count(options.epochs, self.plan.unit_count)
        self._description = json.loads(json.dumps(self._describe()))
        self._correction = earlier and resuming.correction(
            self.folder.path, earlier, self._description, self.plan, self.stages.given_vocab
        )

    def _stages(self, vocab: Vocab, layout: LayoutName | None, **given: Unchecked) -> Stages:
        options = Options(layout=layout or formats.named(self.format).default_layout, **given)
        options.require_fixed_rate("a shard")
        stages = Stages(vocab, options)
        if stages.recipe.layout.for_keras or stages.recipe.layout.is_flat:
            raise ValueError(
                f"layout={layout!r} is nested or joins rows, and a shard is a flat table; drop it "
                "here, and pass it to load_shards."
            )
        return stages

    def _opened(self, corpus: CorpusLike, options: Options) -> tuple[sources.Corpus, Json]:
        found = sources.opened(corpus, options)
        if not isinstance(found, FileCorpus):
            return found, self.folder.earlier_job()
        if any(path.startswith(self.folder.file("")) for path in found.sources):
            raise ValueError(f"{self.folder.path} holds files of the corpus; choose a new folder.")
        earlier = self.folder.earlier_job()
        if earlier is None or options.verify:
            return found.hashed(), earlier
        if resuming.has_plan(earlier):
            return resuming.as_planned(found.hashed(), earlier), earlier
        return found.verified(options).hashed(), earlier

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        """Returns the shards that an earlier run left, and the units still to do."""
        if self._correction:
            warn(
                f"{self.folder.path} is written again whole: when it was begun, {self._correction}."
            )
        done = self.folder.begin(self._description, afresh=bool(self._correction))
        self.stages.given_vocab.save(self.folder.path)
        units = itertools.product(self.epochs, range(self.plan.unit_count))
        return list(itertools.chain(*done.values())), [unit for unit in units if unit not in done]

    def contents(self, key: GroupKey, group: Group, documents: Documents) -> Contents:
        examples = self.stages.pack(documents, self.spares, key)
        size = max(1, _BATCH_VALUES // self.stages.options.max_seq_length)

        def write(file: io.RawIOBase) -> None:
            formats.named(self.format).write(file, map(self.stages.arrange, examples.slices(size)))

        return Contents(len(examples), examples.packed.kept_count, write)

    def finish(self, shards: list[Shard]) -> dict[str, Json]:
        """Returns the manifest."""
        return self.folder.finish(self._description, shards)

    def _settings(self) -> dict[str, Json]:
        options = self.stages.options
        settings = {"format": self.format, "seed": self.seed, **dataclasses.asdict(options)}
        settings["max_predictions"] = options.prediction_count(options.max_seq_length)
        del settings["verify"]  # What it decides is the plan, and that is recorded.
        return settings

    def _describe(self) -> dict[str, Json]:
        vocab, corpus = self.stages.vocab, self.plan.corpus
        return {
            "options": self._settings(),
            "vocab": {"size": len(vocab), "digest": vocab._encoded.digest},
            "model": vocab._model.stored(),
            "corpus": corpus.listing() if isinstance(corpus, FileCorpus) else _listing(self.plan),
        }


def _as_begun(vocab: Vocab, earlier: dict[str, Json]) -> Vocab:
    """A job goes on as it began, although its model's name may bring other rules now."""
    if found := vocab._with_digest(earlier.get("vocab", {}).get("digest")):
        return found._with(ModelSpec(**earlier.get("model", {})))
    return vocab


def warn_of_skips(manifest: dict[str, Json]) -> None:
    if skipped := manifest.get("skipped"):
        Skips(skipped["count"], skipped["first"]).warn()


def _check_unit_count(epochs: int, unit_count: int) -> None:
    if epochs * unit_count > _MAX_UNITS:
        raise ValueError(
            f"epochs={epochs} makes more than the limit of {_MAX_UNITS} units of work, each a "
            "shard or more; use fewer epochs, or divide the corpus with shard=."
        )


def _listing(plan: Plan) -> list[Json]:
    """Of a corpus that is no files."""
    if isinstance(plan.corpus, Store):
        return [{"name": "a token store", "sha256": plan.corpus.checksum}]
    digest = hashlib.sha256()
    for text in (text for group in plan.in_order() for run in group for text in run.texts):
        digest.update(b"%d %b" % (len(text), text))
    return [{"name": plan.corpus.name, "sha256": digest.hexdigest()}]
