"""`trainer_inputs`."""

import dataclasses
import itertools
import json
import operator
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike, ModelInputs, Unchecked
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.options import CHECKING, DECISIVE, MIXING, Options
from tf_bertprep.torch import tensors
from tf_bertprep.torch.block_mask import keeping_documents_apart
from tf_bertprep.torch.dataset import LoaderBatches
from tf_bertprep.vocab import VocabLike

# An example that is not masked yet. `Trainer` leaves it alone, since it is no dict, and a rank
# passes over the examples of the others at almost no cost.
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
    validation_rate: float = 0,
    **options: Unchecked,
) -> dict[str, Any]:
    """Returns the datasets and the collator for `Trainer(model, args, **trainer_inputs(...))`.

    The stream is endless, so that a run resumes exactly at any step. Schedules count optimizer
    steps, and packed documents stay apart.

    Args:
        corpus, vocab: As in `pretraining_dataset`.
        args: The `TrainingArguments`, which give the seed, the batch size and `max_steps`. Unless
            they say otherwise, each rank is set to read for itself.
        validation_rate: The share of the documents that is held out as the `eval_dataset`. For a
            folder with its own validation files, pass `split="train"` instead.
        **options: Those of `pretraining_dataset` that are not about batches.
    """
    if name := min(_FROM_ARGS.keys() & options.keys(), default=None):
        raise TypeError(f"trainer_inputs takes no {name}=, since {_FROM_ARGS[name]}; drop it.")
    if args.max_steps <= 0:
        raise ValueError(
            "The stream is endless, so set args.max_steps; bp.count_batches counts a pass."
        )
    if arguments.rate("validation_rate", validation_rate):
        options = {"split": "train", "validation_rate": validation_rate} | options
    seed = args.seed if args.data_seed is None else args.data_seed
    given = Options.of(
        {"seed": seed, "layout": "huggingface"} | options, *DECISIVE, CHECKING, MIXING
    )
    if args is None:
        raise TypeError("trainer_inputs needs the TrainingArguments; pass them as args=.")
    config = args.accelerator_config
    config.dispatch_batches = bool(config.dispatch_batches)
    # A loader takes one batch at a time from a worker: either for all ranks, or for each in turn.
    ranks = 1 if config.split_batches else args.world_size
    together, apart = (1, ranks) if config.dispatch_batches else (ranks, 1)
    batches_a_step = apart * args.gradient_accumulation_steps
    training = dataclasses.replace(
        given,
        epochs=None,
        batch_size=args.train_batch_size * together,
        start_step=_steps_not_skipped(args) * batches_a_step,
    )
    engine = Engine.of_corpus(
        corpus, vocab, training, repeats_itself=True, batches_a_step=batches_a_step
    )
    inputs = {"train_dataset": _Handles(engine), "data_collator": _collate}
    if given.split == "train":
        validation = dataclasses.replace(
            given,
            split="validation",
            mask_rate=given.rate_at(args.max_steps),
            batch_size=args.eval_batch_size * together,
        )
        inputs["eval_dataset"] = _Handles(
            Engine.of_corpus(corpus, engine.maker.given_vocab, validation)
        )
    return inputs


def _steps_not_skipped(args: Any) -> int:
    """With `ignore_data_skip`, the stream starts at the checkpoint's step by itself."""
    if not (args.ignore_data_skip and args.resume_from_checkpoint):
        return 0
    with open(os.path.join(args.resume_from_checkpoint, "trainer_state.json"), "rb") as file:
        return int(json.load(file)["global_step"])


class _Handles(LoaderBatches):
    def __iter__(self) -> Iterator[Handle]:
        return itertools.chain.from_iterable(super().__iter__())

    def _cut(self, piece: Slice) -> Iterator[list[Handle]]:
        handles = [(self._engine, piece, row) for row in range(len(piece.chosen.numbers))]
        size = self._engine.batch_rows
        return (handles[begin : begin + size] for begin in range(0, len(handles), size))


def _collate(handles: Sequence[Handle]) -> ModelInputs:
    runs = []
    for _, run in itertools.groupby(handles, lambda handle: id(handle[1])):
        (engine, piece, _), *_ = own = list(run)
        rows = np.array(list(map(operator.itemgetter(2), own)))
        rates = None if piece.rates is None else piece.rates[rows]
        runs.append(engine.rows(piece.chosen.at(rows), rates))
    outputs = (
        runs[0] if len(runs) == 1 else {k: np.concatenate([r[k] for r in runs]) for k in runs[0]}
    )
    batch = keeping_documents_apart(engine.arrange(outputs))
    batch.pop("document_ids", None)
    return tensors.as_tensors(batch)
