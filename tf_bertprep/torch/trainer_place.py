"""A `Trainer`'s position in its training dataset. docs/formats.md defines how it is stored."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from tf_bertprep.corpus import saved_state
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.state import Count

_SHOWN_BY_NAME = {"corpus": "another corpus or other weights", "vocab": "another vocab"}


class Drawing(NamedTuple):
    """How `Trainer`'s loader reads batches from a dataset."""

    batch_rows: int  # The rows taken from one worker at a time, which serve all ranks or just one.
    batches_a_step: int  # How many batches of `batch_rows` make one optimizer step.
    accumulated: int  # Each rank's batches in one step: `gradient_accumulation_steps`.
    workers: int

    def stored(self) -> dict[str, Any]:
        """Returns the settings that decide which rows are in a rank's n-th batch."""
        in_turn = self.batches_a_step // self.accumulated
        return {"batch_size": self.batch_rows, "ranks": in_turn, "workers": self.workers}


class TrainerPlace(msgspec.Struct, frozen=True):
    # The settings that must be the same on resume, for the counts below to mean the same position.
    made_with: dict[str, Any]
    seed: int
    steps: Count = 0  # Optimizer steps in the whole run.
    iteration: Count = 0
    batches: Count = 0  # The batches that each rank has taken in this iteration.
    rows: Count = 0  # The rows that all ranks together have taken in this iteration.

    @classmethod
    def first(cls, engine: Engine, seed: int, **made_with: Any) -> "TrainerPlace":
        free = saved_state.COSMETIC | {"batch_size", "batches_a_step"}
        identity = {k: v for k, v in saved_state.identity(engine).items() if k not in free}
        given = {"seed": engine.options.seed, "start_step": engine.options.start_step}
        return cls(identity | given | made_with, seed)

    def advanced(self, drawing: Drawing, steps: int, has_ended: bool = False) -> "TrainerPlace":
        later = replace(self, steps=self.steps + steps)
        if has_ended:
            return replace(later, iteration=self.iteration + 1, batches=0, rows=0)
        rows = self.rows + steps * drawing.batch_rows * drawing.batches_a_step
        return replace(later, batches=self.batches + steps * drawing.accumulated, rows=rows)

    def resumed(self, saved: "TrainerPlace") -> "TrainerPlace":
        """Returns `saved`, after checking that it was made with the same data and options."""
        for name in {**self.made_with, **saved.made_with}:
            if (then := saved.made_with.get(name)) != (now := self.made_with.get(name)):
                raise refusal(_SHOWN_BY_NAME.get(name, f"{name}={then!r}, not {now!r}"))
        return saved


def refusal(difference: str) -> ValueError:
    return ValueError(
        f"The checkpoint was made with {difference}, so resuming would repeat text. Restore that, "
        "or load its weights with from_pretrained and start a new run with another seed."
    )
