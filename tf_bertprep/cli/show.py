"""`tf-bertprep show`."""

from collections.abc import Mapping
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from tf_bertprep.cli import advice
from tf_bertprep.cli.flags import corpus_flags, vocab_for
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.reports import sample
from tf_bertprep.vocab import Vocab

_LEGEND = [("[MASK]→masked", "red"), ("random→replaced", "magenta"), ("kept→kept", "green")]


@click.command()
@corpus_flags
@click.option("-n", "--count", type=click.IntRange(1, 1000), default=3, help="How many examples.")
def show(corpus: tuple[str, ...], source: str, count: int, **flags: Any) -> None:
    """Print the first few examples of CORPUS, with their masks in colour."""
    options, vocab = Options(**flags), vocab_for(corpus, source)
    found = sample.take(list(corpus), Maker(vocab, options), count)
    console = Console(highlight=False)
    console.print(Text("Predicted: ") + Text("  ").join(Text(*entry) for entry in _LEGEND))
    for number, example in enumerate(found.examples, start=1):
        console.print(Text(f"\nExample {number}: {_describe(example, options.strategy)}", "bold"))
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
    ids = example["ids"][example["mask"] > 0]
    words = [Text(printable(piece)) for piece in vocab.pieces(ids)]
    chosen = example["weights"] > 0
    positions, labels = example["positions"][chosen], example["labels"][chosen]
    for position, label in zip(positions, labels, strict=True):
        kind = 0 if ids[position] == vocab.mask_id else 2 if ids[position] == label else 1
        words[position].append(f"→{printable(vocab.tokens[label])}")
        words[position].stylize(_LEGEND[kind][1])
    return Text(" ").join(words)
