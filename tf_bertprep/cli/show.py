"""`tf-bertprep show`."""

from collections.abc import Mapping
from typing import Any

import click
import numpy as np
from rich.console import Console
from rich.text import Text

from tf_bertprep._base.messages import presentable
from tf_bertprep.cli import advice
from tf_bertprep.cli.flags import (
    corpus_flags,
    is_given,
    temperature_flag,
    vocab_for,
    weighted,
    weights_flag,
)
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.reports import sample
from tf_bertprep.vocab import Vocab

_LEGEND = [("[MASK]→masked", "red"), ("random→replaced", "magenta"), ("kept→kept", "green")]


@click.command()
@corpus_flags
@weights_flag
@temperature_flag
@click.option(
    "-n", "--count", type=click.IntRange(1, 1000), help="How many examples: 3 by default."
)
@click.option("--step", type=int, help="Print the batch of this step, counted from 0.")
@click.option("--batch-size", default=256, show_default=True, help="Of the run that --step is of.")
@click.option("--elastic", is_flag=True, help="For a run in which the parts of a store take turns.")
def show(
    corpus: tuple[str, ...],
    source: str,
    weights: list[float] | None,
    count: int | None,
    step: int | None,
    **flags: Any,
) -> None:
    """Print a few examples of CORPUS, with their masks in colour and where they came from."""
    if (step is not None or flags["elastic"]) and not is_given("epochs"):
        flags["epochs"] = None
    options, vocab = Options(start_step=step or 0, **flags), vocab_for(corpus, source)
    engine = Engine.of_corpus(weighted(corpus, weights), vocab, options)
    found = sample.take(engine, count or (3 if step is None else engine.batch_rows))
    console = Console(highlight=False)
    console.print(Text("Predicted: ") + Text("  ").join(Text(*entry) for entry in _LEGEND))
    for number, (example, origin) in enumerate(zip(found.examples, found.origins, strict=True), 1):
        console.print(Text(f"\nExample {number}: {_describe(example, options.strategy)}", "bold"))
        console.print(Text(f"From {printable(presentable(origin))}", "dim"), soft_wrap=True)
        console.print(_render(example, vocab))
    advice.warn_of_losses(found.tokens, found.unknown_tokens)


def _describe(example: Mapping[str, Any], strategy: str) -> str:
    counts = f"{example['mask'].sum()} tokens, {example['weights'].sum():.0f} predicted"
    if strategy == "packed":
        return f"{counts}, {example['document_ids'].max()} document(s)"
    if (label := example.get("pair_labels")) is None:
        return counts
    if strategy == "sentence_order":
        return f"{counts}, segments {'swapped' if label else 'in order'}"
    return f"{counts}, second segment {'random' if label else 'follows'}"


def _render(example: Mapping[str, Any], vocab: Vocab) -> Text:
    """Shows the original text. Before each predicted part stands what the model sees there."""
    given, chosen = example["ids"][example["mask"] > 0], example["weights"] > 0
    original, is_predicted = given.copy(), np.zeros(len(given), bool)
    original[example["positions"][chosen]] = example["labels"][chosen]
    is_predicted[example["positions"][chosen]] = True
    shown, start = Text(), 0
    for count, text in vocab.description.spelled(original.tolist()):
        places = start + np.flatnonzero(is_predicted[start : start + count])
        word = text.lstrip(" ")
        shown.append(text.removesuffix(word) if start else "")
        if len(places):
            ids = given[places]
            kind = 0 if vocab.mask_id in ids else 2 if (ids == original[places]).all() else 1
            stand_in = word if kind == 2 else vocab.decode(ids).strip()
            shown.append(printable(f"{stand_in}→{word}"), _LEGEND[kind][1])
        else:
            shown.append(printable(word))
        start += count
    return shown
