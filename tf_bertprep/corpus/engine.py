"""A corpus that is ready to give batches, through any door."""

import dataclasses
import secrets
import zlib
from collections.abc import Mapping, Sequence

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import CorpusLike, Json, Unchecked
from tf_bertprep.corpus.examples import stream, survey
from tf_bertprep.corpus.examples.source import CorpusSource, Source
from tf_bertprep.corpus.examples.stages import Stages
from tf_bertprep.corpus.examples.stream import Position, Stream
from tf_bertprep.corpus.options import WHOLE, Batching, Options, Part
from tf_bertprep.vocab import VocabLike, as_vocab

_SLICE_VALUES = 2**15  # Of one output, so that a slice stays in the processor's cache.


class Feed:
    def __init__(
        self, corpus: CorpusLike, vocab: VocabLike, settings: Mapping[str, Unchecked]
    ) -> None:
        """Checks the options, which are in `settings` by name, before it reads any file."""
        options, batching = Options.of(settings), Batching.of(settings)
        if callable(options.mask_rate):
            options.rate_at(batching.start_step)
        self._given = options
        self._set(Stages(as_vocab(vocab), options), batching)
        self.sources: Sequence[Source] = survey.sources_of(corpus, self.stages)
        if batching.seed is None and any(source.turn != WHOLE for source in self.sources):
            self.seed = 0  # Parts that take turns must all see the same order.

    def _set(self, stages: Stages, batching: Batching) -> None:
        self.stages, self.options, self.batching = stages, stages.options, batching
        if stages.recipe.layout.is_flat and batching.batch_size is None:
            raise ValueError(
                f"layout={self.options.layout!r} joins the rows of a batch; pass a batch_size."
            )
        self.batch_rows = self.batching.batch_size or 1
        if self.batch_rows * max(self.stages.recipe.widths.values()) > _core.MAX_OUTPUT_SIZE:
            raise ValueError(
                f"batch_size={self.batch_rows} makes more values than an output's limit of "
                f"{_core.MAX_OUTPUT_SIZE}; use a smaller batch or a shorter length."
            )
        self.slice_rows = max(1, _SLICE_VALUES // self.options.max_seq_length)
        self.is_validation = self.options.split == "validation"
        seed = self.batching.seed
        self.seed = (0 if self.is_validation else secrets.randbits(63)) if seed is None else seed
        self._has_warned = False

    def adopt(self, made_with: Mapping[str, Json]) -> None:
        """Goes on as a saved state began, where the same call has other defaults now."""
        vocab = self.stages.given_vocab._with_digest(made_with["vocab"]) or self.stages.given_vocab
        options = self._given
        if options.first_position is None and options.strategy == "packed":
            options = dataclasses.replace(options, first_position=made_with["first_position"])
        before, self.stages = self.stages, Stages(vocab, options)
        self.options = self.stages.options
        if vocab is not before.given_vocab:
            self.sources = [
                each._replace(spares=survey.spares_of(each.plan, self.stages))
                if isinstance(each, CorpusSource)
                else each
                for each in self.sources
            ]

    def start(self, seed: int, epochs_on: int = 0) -> Position:
        options = self.options
        return stream.start(
            seed, options.first_epoch + epochs_on, options.epochs, len(self.sources)
        )

    def stream(self, position: Position, worker: Part = WHOLE, threads: int = 1) -> Stream:
        is_later_start = position[3] == 0 and position[:2] != self.start(self.seed)[:2]
        if is_later_start and callable(self.options.mask_rate):
            warn(
                "mask_rate starts from step 0 again, since this is a new iteration; for one "
                "schedule over all passes, pass epochs= and iterate once."
            )
        return Stream(self.sources, self.stages, self.batching, position, worker, threads)

    def skips_steps(self, is_first_iteration: bool) -> bool:
        """Whether `start_step` holds. A later iteration that ends would lose text by it."""
        return is_first_iteration or self.options.epochs is None or self.is_validation

    def warn_of_overshoot(self) -> None:
        warn(f"start_step={self.batching.start_step} is past the last batch; raise epochs.")

    def warn_of_skips(self, read: Stream, is_closing: bool = False) -> None:
        """Warns once, when the first pass has ended or is given up."""
        if read.skips.count and not self._has_warned and (is_closing or not read.is_in_first_pass):
            self._has_warned = True
            read.skips.warn()

    def identity(self) -> dict[str, Json]:
        """All that decides the examples, but for the seed."""
        options = vars(self.options) | {"shard": list(self.options.part)}
        del options["verify"]
        if not self.options.has_fixed_rate:
            options["mask_rate"] = "changing"
        if weights := self.options.span_lengths:  # Hashed, so that a state stays small.
            options["span_lengths"] = f"weights {zlib.crc32(ascii(weights).encode()):08x}"
        return {
            "corpus": [[each.fingerprint(), each.weight] for each in self.sources],
            "vocab": self.stages.vocab._encoded.digest,
            **options,
        }
