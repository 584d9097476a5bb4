"""`tf-bertprep stats`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import click

from tf_bertprep.cli import advice
from tf_bertprep.cli.flags import corpus_flags, temperature_flag, vocab_for, weighted, weights_flag
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.reports import statistics

_BAR_WIDTH = 40


@click.command()
@corpus_flags
@weights_flag
@temperature_flag
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def stats(
    corpus: tuple[str, ...], source: str, weights: list[float] | None, as_json: bool, **flags: Any
) -> None:
    """Count what is in CORPUS, and what each strategy would make of it.

    It takes the flags of `prepare`, and counts the examples and masks that it would write.
    """
    options, vocab = Options(**flags), vocab_for(corpus, source)
    weighted(corpus, weights)
    figures = statistics.measure(corpus, weights, vocab, options)
    click.echo(json.dumps(figures, indent=2) if as_json else "\n".join(_lines(figures)))
    advice.warn_of_losses(figures["tokens"], figures["unknown_tokens"])


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for name in ("files", "documents", "sentences", "tokens"):
        yield f"{name:<10}{figures[name]:>15,}"
    yield f"{'[UNK]':<10}{figures['unknown_tokens']:>15,}  {figures['unknown_rate']:.2%}"
    if skipped := figures["skipped"]["count"]:
        yield f"{'skipped':<10}{skipped:>15,}  first {printable(figures['skipped']['first'])}"
    yield f"\n{'files':>10}{'documents':>13}{'tokens':>16}  pieces a word  unknown  source"
    for each in figures["sources"]:
        counts = f"{each['files']:>10,}{each['documents']:>13,}{each['tokens']:>16,}"
        rates = f"{each['pieces_a_word']:>15.2f}{each['unknown_rate']:>9.2%}"
        mix = "; {share:.1%} of the examples, read {passes:.1f} times" if "share" in each else ""
        yield f"{counts}{rates}  {printable(each['source'])}{mix.format(**each)}"
    if figures["left_out"]:
        yield "\nLeft out; name one in full to read it"
        for entry in figures["left_out"]:
            yield f"  {printable(entry['path'])}: {entry['reason']}"
    if figures["unknown_words"]:
        yield "\nCommonest unknown words"
        for entry in figures["unknown_words"]:
            yield f"{entry['count']:>12,}  {printable(entry['word'])}"

    yield "\nSentences by length in tokens"
    most = max((entry["count"] for entry in figures["sentence_lengths"]), default=1)
    for entry in figures["sentence_lengths"]:
        lengths = f"{entry['from']:,}-{entry['to']:,}" if entry["to"] > 2 else entry["to"]
        bar = "#" * round(_BAR_WIDTH * entry["count"] / most)
        yield f"{lengths:>15}{entry['count']:>14,}  {bar}".rstrip()

    yield f"\nAt length {figures['max_seq_length']:<13}examples  tokens kept  padding"
    for name, each in figures["strategies"].items():
        if each is None:
            documents = "two documents (see --documents) and " if name == "next_sentence" else ""
            yield f"{name:<18}needs {documents}a length of 5"
        else:
            yield f"{name:<18}{each['examples']:>13,}{each['kept']:>13.1%}{each['padding']:>9.1%}"
    predicted = "Predicted in {strategy}: {masked:,} masked, {random:,} random, {kept:,} kept."
    passes = f" These cover {figures['epochs']:,} passes." if figures["epochs"] > 1 else ""
    yield "\n" + predicted.format(**figures["predictions"]) + passes
