"""Divides a dataset among ranks: all read the same global batches, and each masks its own rows.

So all ranks have the same state and finish together, with no communication.
"""

import os
from collections.abc import Iterator

import numpy as np

from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.examples import Chosen
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.state import replace
from tf_bertprep.torch import callers
from tf_bertprep.torch.tensors import torch


class Ranks(callers.Observer):
    """Tracks this process's rank and world size. They are read when iteration begins, since
    Lightning starts its ranks after the dataset is made.
    """

    own: Part = WHOLE
    # The number of ranks that accelerate's loader serves, or None if no such loader is reading.
    _of_accelerate: int | None = None

    def _observe(self) -> None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            self.own = torch.distributed.get_rank(), torch.distributed.get_world_size()
        elif {"RANK", "WORLD_SIZE"} <= os.environ.keys():
            self.own = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        else:
            self.own = WHOLE
        prepared = callers.prepared_loader()
        self._of_accelerate = None if prepared is None else callers.ranks_served(prepared)

    def part(self, options: Options) -> Part:
        """Returns (rank, world size) if the dataset must divide itself, or (0, 1) if `shard` or
        accelerate does that.
        """
        self.refresh()
        return self.own if options.shard is None and self._of_accelerate is None else WHOLE

    def check(self, options: Options) -> None:
        """Refuses options that would lose text, or leave one rank waiting for the others."""
        ranks = self.part(options)[1]
        if options.part[1] > 1 and (self._of_accelerate or 1) > 1:
            raise ValueError(
                f"shard={options.shard} and accelerate would each divide the text, and most of it "
                "would be lost; drop shard=, or do not prepare the loader."
            )
        if ranks > 1 and options.epochs and not (options.batch_size or options.drop_remainder):
            raise ValueError(
                f"Single examples do not divide evenly among {ranks} ranks, and one would wait for "
                "the others; give batch_size to the dataset and batch_size=None to the loader, or "
                "pass epochs=None or drop_remainder=True."
            )


def own_rows(piece: Slice, part: Part) -> Slice:
    rows = slice(part[0], None, part[1])
    rates = None if piece.rates is None else piece.rates[rows]
    return piece._replace(chosen=piece.chosen.at(rows), rates=rates)


def ending_together(engine: Engine, slices: Iterator[Slice], ranks: int) -> Iterator[Slice]:
    """Merges a last batch with fewer rows than ranks into the previous one, so that every rank gets
    the same number of batches.
    """
    # Slices are held back until it is known that they do not have the last full batch.
    held: list[Slice] = []
    try:
        for piece in slices:
            if not piece.after.has_ended:
                yield from held
                held = []
            held.append(piece)
    except Exception:
        yield from held  # The batches before an error are still delivered.
        raise
    total, size = held[-1].after.done, engine.batch_rows
    if not 0 < (odd := total % size) < ranks:
        yield from held
        return
    if total == odd:
        raise ValueError(f"A pass has {total} rows, too few for {ranks} ranks; give it more text.")
    for piece in held:
        before, batches = piece.before, len(piece.chosen.numbers) // size
        chosen = piece.chosen.at(slice(batches * size))
        if batches and engine.advanced(before, batches - 1).position + size + odd == total:
            # The leftover rows are read again, since they may have been dealt to another worker.
            rest = engine.mixture(replace(before, skip=total - odd - before.done)).take(odd)
            chosen = Chosen.joined([chosen, rest])
        count, rates = len(chosen.numbers), piece.rates
        if rates is not None and count:
            rates = np.pad(rates[: batches * size], (0, count - batches * size), "edge")
        yield piece._replace(chosen=chosen, rates=rates)
