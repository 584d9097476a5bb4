"""Builds the datasets and the collator for transformers' `Trainer`."""

import collections
import dataclasses
import itertools
import operator
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import presentable
from tf_bertprep._base.types import CorpusLike, ModelInputs, Unchecked
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.options import CHECKING, DECISIVE, MIXING, Options
from tf_bertprep.corpus.state import State, replace
from tf_bertprep.torch import callers, models, tensors
from tf_bertprep.torch.collator import tokenizer_to_save
from tf_bertprep.torch.loader_batches import LoaderBatches
from tf_bertprep.torch.trainer_place import Drawing, TrainerPlace
from tf_bertprep.vocab import Vocab, VocabLike

# A reference to an example that is not masked yet: its engine, slice and row. `Trainer` passes it
# through since it is not a dict, and skipping other ranks' examples costs almost nothing.
Handle = tuple[Engine, Slice, int]

_FROM_ARGS = {
    "shard": "Trainer divides the stream",
    "epochs": "args.max_steps ends the run",
    "layout": "the model decides it",
}


def trainer_inputs(
    corpus: CorpusLike,
    vocab: VocabLike | None = None,
    args: Any = None,
    *,
    model: Any = None,
    validation_rate: float = 0,
    **options: Unchecked,
) -> dict[str, Any]:
    """Returns the datasets and the collator for `Trainer(model, args, **trainer_inputs(...))`.

    The training stream is endless, so that a run can resume exactly at any step. Schedules count
    optimizer steps, and each checkpoint includes the tokenizer.

    Args:
        corpus, vocab: As in `pretraining_dataset`.
        args: The `TrainingArguments`, which give the seed, the batch size and `max_steps`. If they
            leave `dispatch_batches` unset, it is set to False, so that each rank reads for itself.
        model: As in `PretrainingDataset`. Packed rows need it.
        validation_rate: The share of the documents that is held out as the `eval_dataset`, which
            for a mixture is a dict with a set for each source. For a folder with its own
            validation files, pass `split="train"` instead.
        **options: The options of `pretraining_dataset`, except those for batches.
    """
    if name := min(_FROM_ARGS.keys() & options.keys(), default=None):
        raise TypeError(f"trainer_inputs takes no {name}=, since {_FROM_ARGS[name]}; drop it.")
    if args is None:
        raise TypeError("trainer_inputs needs the TrainingArguments; pass them as args=.")
    if args.max_steps <= 0:
        raise ValueError(
            "The stream is endless, so set args.max_steps; bp.count_batches counts a pass."
        )
    if arguments.rate("validation_rate", validation_rate):
        options = {"split": "train", "validation_rate": validation_rate} | options
    seed = args.seed if args.data_seed is None else args.data_seed
    defaults = {"seed": seed, "layout": "huggingface"}
    given = Options.of(defaults | options, *DECISIVE, CHECKING, MIXING)
    models.require_model(model, given)
    config = args.accelerator_config
    config.dispatch_batches = bool(config.dispatch_batches)
    training = dataclasses.replace(given, epochs=None, batch_size=args.train_batch_size)
    engine = Engine.of_corpus(
        corpus,
        vocab,
        training,
        repeats_itself=True,
        batches_a_step=args.gradient_accumulation_steps,
    )
    collator = _Collator(engine.maker.given_vocab, models.fit(model, engine.maker))
    inputs = {"train_dataset": _Handles(engine), "data_collator": collator}
    if given.split == "train":
        # A worker's batch must cover all ranks, unless accelerate dispatches or splits the batches.
        ranks = 1 if config.split_batches or config.dispatch_batches else args.world_size
        validation = dataclasses.replace(
            given,
            split="validation",
            mask_rate=given.rate_at(args.max_steps),
            batch_size=args.eval_batch_size * ranks,
        )
        held_out = Engine.of_corpus(corpus, engine.maker.given_vocab, validation)
        is_mixture = len(engine.components) > 1
        inputs["eval_dataset"] = _by_source(held_out) if is_mixture else _Handles(held_out)
    return inputs


def _by_source(engine: Engine) -> dict[str, "_Handles"]:
    """Returns an evaluation set for each source of a mixture. `Trainer` uses the keys in its
    metrics, as in `eval_wiki_loss`.
    """
    paths = [presentable(each.name).rstrip("/") for each in engine.components]
    names = [os.path.basename(path).partition(".")[0] or "source" for path in paths]
    counts, sets = collections.Counter(names), {}
    for number, (name, component) in enumerate(zip(names, engine.components, strict=True), 1):
        alone = dataclasses.replace(engine, components=[component._replace(weight=1.0)])
        sets[name if counts[name] == 1 else f"{name}.{number}"] = _Handles(alone)
    return sets


class _Handles(LoaderBatches):
    _place: TrainerPlace | None = None

    def __iter__(self) -> Iterator[Handle]:
        trainer = callers.trainer()
        is_unplaced = trainer is not None and trainer.train_dataset is self and not self._place
        if is_unplaced and trainer.args.ignore_data_skip and trainer.state.global_step:
            raise ValueError(
                "With ignore_data_skip, a loader that accelerate has not prepared would repeat the "
                "text from step 0; pass it through trainer.accelerator.prepare."
            )
        return itertools.chain.from_iterable(super().__iter__())

    def _cut(self, piece: Slice) -> Iterator[list[Handle]]:
        handles = [(self._engine, piece, row) for row in range(len(piece.chosen.numbers))]
        size = self._engine.batch_rows
        return (handles[begin : begin + size] for begin in range(0, len(handles), size))

    def set_epoch(self, _: int) -> None:
        self._follow_trainer()

    def first_place(self, drawing: Drawing) -> TrainerPlace:
        """Returns the position at the start of a run. It records the batch size, ranks and workers
        only if they affect the order of rows; otherwise they may change on resume.
        """
        self._use(self._engine.with_batches(drawing.batch_rows, drawing.batches_a_step))
        made_with = drawing.stored() if drawing.workers > 1 and not self._takes_turns else {}
        if not self._engine.has_fixed_weights:
            made_with["rows_a_step"] = drawing.batch_rows * drawing.batches_a_step
        return TrainerPlace.first(self._engine, self._seed, **made_with)

    def go_to(self, place: TrainerPlace) -> int:
        """Sets the position, and returns how many batches the loader must skip. That is 0, since
        the stream skips earlier rows itself, without masking them.
        """
        self._place = place
        return 0

    def _workers_part(self, state: State) -> State:
        if place := self._place:
            # Schedules derive the step from the position, so it is set from the step count. That
            # stays right if earlier steps had another batch size.
            position = place.steps * self._engine.step_rows(state)
            state = replace(state, done=position - place.rows, skip=place.rows)
        return super()._workers_part(state)


class _Collator:
    def __init__(self, vocab: Vocab, names: dict[str, str]) -> None:
        self.tokenizer, self._names = tokenizer_to_save(vocab), names

    def __call__(self, handles: Sequence[Handle]) -> ModelInputs:
        runs = []
        for _, run in itertools.groupby(handles, lambda handle: id(handle[1])):
            (engine, piece, _), *_ = own = list(run)
            rows = np.array(list(map(operator.itemgetter(2), own)))
            rates = None if piece.rates is None else piece.rates[rows]
            runs.append(engine.rows(piece.chosen.at(rows), rates))
        if len(runs) > 1:
            runs = [{key: np.concatenate([run[key] for run in runs]) for key in runs[0]}]
        batch = engine.arrange(runs[0])
        batch.pop("document_ids", None)
        return tensors.as_tensors(models.renamed(batch, self._names))
