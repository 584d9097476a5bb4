"""A job of writing a corpus's examples as shards."""

import dataclasses
import itertools
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Spares, Stages
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import files
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.corpus.shards import formats
from tf_bertprep.corpus.shards.folder import Shard, ShardFolder, Unit
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab


@dataclasses.dataclass(frozen=True)
class Job:
    """All that a worker needs. It is plain data, so it can be sent to another machine."""

    files: list[files.CorpusFile]
    vocab: Vocab
    options: Options
    seed: int
    format: formats.FormatName
    folder: ShardFolder
    spares: Spares
    units: list[Unit]

    @classmethod
    def plan(
        cls,
        corpus: Any,
        vocab: VocabLike,
        output: Any,
        *,
        seed: int = 0,
        format: formats.FormatName = "tfrecord",
        layout: LayoutName | None = None,
        **other_options: Any,
    ) -> "Job":
        """Checks everything that can be checked at the start, and writes nothing."""
        default_layout = formats.named(format).default_layout
        options = Options(layout=layout or default_layout, **other_options)
        seed, vocab = arguments.integer("seed", seed), as_vocab(vocab)
        if options.epochs is None:
            raise ValueError("epochs=None would write shards without end; give a number.")
        if options.recipe(vocab).layout.for_keras:
            raise ValueError(f"layout={layout!r} is nested, and a shard is flat; use 'tf'.")

        folder = ShardFolder.at(output)
        found = files.find(corpus, verify=options.verify)
        if any(file.path.startswith(folder.file("")) for file in found):
            raise ValueError(f"{folder.path} holds files of the corpus; choose a new folder.")
        plan = Plan(found, options)
        spares = survey.check(plan, Stages(vocab, options, plan.file_names))
        epochs = range(options.first_epoch, options.first_epoch + options.epochs)
        units = list(itertools.product(epochs, range(plan.unit_count)))
        return cls(found, vocab, options, seed, format, folder, spares, units)

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        """Returns the shards that an earlier run left, and the units still to do."""
        done = self.folder.begin(self._description())
        self.vocab.save(self.folder.path)
        left = [unit for unit in self.units if unit not in done]
        return list(itertools.chain(*done.values())), left

    def finish(self, shards: list[Shard]) -> dict[str, Any]:
        """Returns the manifest."""
        return self.folder.finish(self._description(), shards)

    def _description(self) -> dict[str, Any]:
        options = {"format": self.format, "seed": self.seed, **dataclasses.asdict(self.options)}
        del options["verify"]  # It changes no example.
        return {
            "options": options
            | {"max_predictions": self.options.prediction_count(self.options.max_seq_length)},
            "vocab": {"size": len(self.vocab), "digest": self.vocab._encoded.digest},
            "corpus": [
                {"path": file.path, "bytes": file.stored_size, "modified_ns": file.modified_ns}
                for file in self.files
            ],
        }
