"""The flags that several commands share."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import click

from tf_bertprep._base import arguments
from tf_bertprep.corpus.options import STRATEGIES, CorpusFormat, DocumentEnd, OnBad, Options
from tf_bertprep.corpus.sources import store_lists
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.vocabulary import DEFAULT_SOURCE, Vocab

Command = Callable[..., None]

_source_flag = click.option(
    "--vocab",
    "source",
    metavar="V",
    default=DEFAULT_SOURCE,
    show_default=True,
    help="A vocab.txt, a tokenizer.json, a model's folder or its name on the Hugging Face hub.",
)


_rules_flag = click.option(
    "--rules",
    type=click.Choice(get_args(Rules)),
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(rules=value),
    help="Whose rules to follow. By default, those of the model's own tokenizer.",
)


def vocab_flag(command: Command) -> Command:
    """Adds the flags that `vocab_for` reads."""
    return _source_flag(_rules_flag(command))


def _option(name: str, text: str, **settings: Any) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    default = getattr(Options, name)
    is_switch = isinstance(default, bool) or name == "split_sentences"
    spelling = f"--{flag}/--no-{flag}" if is_switch else f"--{flag}"
    return click.option(spelling, default=default, show_default=True, help=text, **settings)


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(each) for each in text.strip("[]").split(",")]
    except ValueError:
        raise click.BadParameter("give numbers with commas between, such as 6,3,2.") from None


def is_given(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source != click.core.ParameterSource.DEFAULT


def weighted(corpus: Sequence[Any], weights: Sequence[float] | None) -> list[Any]:
    if weights is None:
        return list(corpus)
    if len(weights) != len(corpus):
        raise click.UsageError(f"--weights has {len(weights)} numbers for {len(corpus)} sources.")
    return list(zip(corpus, weights, strict=True))


def vocab_for(corpus: Sequence[str], source: str) -> Vocab:
    """Loads the vocabulary named by --vocab. Without that flag, a token store's own is used."""
    context = click.get_current_context()
    stores = [] if is_given("source") else store_lists.find(corpus[:1])
    return Vocab.load(stores[0] if stores else source, rules=context.meta["rules"])


corpus_argument = click.argument("corpus", metavar="CORPUS...", nargs=-1, required=True)
weights_flag = click.option(
    "--weights", metavar="W1,W2,...", callback=_numbers, help="Mix the sources, with a weight each."
)
temperature_flag = _option(
    "temperature", "Weight each token store by its token count to this power."
)
text_field_flag = click.option(
    "--text-field",
    multiple=True,
    default=[Options.text_field],
    show_default=True,
    callback=lambda _, __, fields: [int(each) if each.isdecimal() else each for each in fields],
    help="The field that holds the text, in records: a name, a dotted path, or the number of a "
    "column from 0 in a table with no header. Repeat it to join several.",
)
config_flag = _option("config", "Which of the configs in a dataset's card to read.")
split_flag = _option(
    "split",
    "A split that the files name, or `all`. Otherwise `train` or `validation`, chosen by a hash.",
)
format_flag = _option(
    "corpus_format",
    "The files' format. By default it follows from their names.",
    type=click.Choice(get_args(CorpusFormat)),
)
on_bad_flag = _option(
    "on_bad",
    "What to do with broken records, and bytes that are not UTF-8.",
    type=click.Choice(get_args(OnBad)),
)

_CORPUS_FLAGS: list[Callable[[Command], Command]] = [
    corpus_argument,
    vocab_flag,
    _option("strategy", "How text is cut into examples.", type=click.Choice(STRATEGIES)),
    _option("max_seq_length", "The length of a row, special tokens included."),
    _option(
        "documents",
        "What ends a document in a text file. By default a blank line.",
        type=click.Choice(get_args(DocumentEnd)),
    ),
    text_field_flag,
    _option(
        "split_sentences",
        "Split lines into sentences. On by default for records and --documents line.",
    ),
    _option("short_seq_rate", "The share of documents whose pairs aim at a shorter length."),
    click.option(
        "--seed",
        callback=lambda _, __, value: arguments.integer("seed", value),
        default=0,
        show_default=True,
        help="Decides order, pairs and masks.",
    ),
    _option("shuffle", "Shuffle the examples, or keep the order of the text."),
    _option("epochs", "How many passes, each with its own pairs and masks."),
    _option("first_epoch", "The number of the first pass."),
    _option("shard", "Take one of COUNT disjoint parts.", type=(int, int), metavar="INDEX COUNT"),
    _option("verify", "Read compressed files to their end before starting."),
    _option(
        "max_predictions",
        "The most masked tokens in a row. By default the length times --mask-rate, rounded up.",
        type=int,
    ),
    _option("mask_rate", "The share of a row to predict."),
    _option(
        "mask_token_rate",
        "The share of those positions that becomes [MASK]: 0.8 by default.",
        type=float,
    ),
    _option(
        "random_token_rate", "The share that becomes a random token: 0.1 by default.", type=float
    ),
    _option("whole_word", "Mask all of a word's pieces or none."),
    _option(
        "span_lengths",
        "Mask spans: the weights of lengths 1, 2 and so on.",
        metavar="W1,W2,...",
        callback=_numbers,
    ),
    _option("segmented", "With --whole-word, end words only at spaces and punctuation."),
    _option("first_position", "Where packed position ids start. By default the model's.", type=int),
    format_flag,
    on_bad_flag,
    config_flag,
    split_flag,
    _option("validation_rate", "The share of the documents that is for validation."),
]


def corpus_flags(command: Command) -> Command:
    """Adds CORPUS and the options of `pretraining_dataset`."""
    for flag in reversed(_CORPUS_FLAGS):
        command = flag(command)
    return command
