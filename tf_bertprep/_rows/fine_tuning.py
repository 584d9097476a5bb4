"""The options of `bert_preprocess`, and its steps that TensorFlow and NumPy share."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, cast, get_args

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import cached_check, option
from tf_bertprep._base.types import Array, Labels, ModelInputs, Unchecked
from tf_bertprep._rows.arrays import Functions
from tf_bertprep._rows.features import checked_keys, with_labels
from tf_bertprep._rows.labels import Labelling, LabelType, Rows, checked_spans
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import QueryCut, Windowing, WindowingKeywords
from tf_bertprep.vocab import Vocab


@dataclasses.dataclass(frozen=True)
class PreprocessOptions(Windowing):
    """The options of `bert_preprocess` other than those for labels. That function's docstring
    describes them.
    """

    max_seq_length: int | None = option(None, arguments.integer)
    trim: Trim | None = option(None, arguments.string)
    layout: LayoutName = option("tf", arguments.string)
    text_keys: Sequence[str] | None = option(None, checked_keys)

    def trimming(self, vocab: Vocab) -> Trimming:
        """Returns the length and the trimming strategy, which default to the checkpoint's."""
        length = vocab.max_seq_length or Trimming.max_seq_length
        return Trimming(
            length if self.max_seq_length is None else self.max_seq_length,
            cast(Trim, vocab.spec.trim) if self.trim is None else self.trim,
        )

    def has_default_buckets(self, vocab: Vocab) -> bool:
        """Returns whether padding defaults to "bucket". It does if the length comes from the
        checkpoint, and so is only a limit. A length from the user, or Google's default, is a fixed
        width.
        """
        return self.padding is None and self.max_seq_length is None and bool(vocab.max_seq_length)

    def with_full_width_by_default(self) -> "PreprocessOptions":
        return dataclasses.replace(self, padding=self.padding or "max_length")

    def windowing(self, vocab: Vocab) -> Windowing:
        """Returns the windowing options with the checkpoint's defaults applied.

        In the result, a `prefix` of None means no prefix, and a `padding` of None means
        "max_length".
        """
        padding = "bucket" if self.has_default_buckets(vocab) else self.padding
        prefix = vocab.spec.prompt if self.prefix is None else self.prefix
        return dataclasses.replace(self.only(Windowing), padding=padding, prefix=prefix or None)


class _RowKeywordsButLength(WindowingKeywords, total=False):
    trim: Trim | None
    layout: LayoutName
    text_keys: Sequence[str] | None


class RowKeywords(_RowKeywordsButLength, total=False):
    max_seq_length: int | None


@dataclasses.dataclass(frozen=True)
class FineTuning(PreprocessOptions):
    """All the options of `bert_preprocess`. That function's docstring describes them."""

    label_type: LabelType = option(
        "example", functools.partial(arguments.choice, choices=get_args(LabelType))
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.label_type == "word" and not self.is_split_into_words:
            raise ValueError(
                "label_type='word' must know which words the labels are for; pass each text as a "
                "list of words, with is_split_into_words=True."
            )
        if self.label_type == "span" and self.is_split_into_words:
            raise ValueError(
                "label_type='span' counts the characters of a whole text; join the words, and drop "
                "is_split_into_words."
            )


class FineTuningKeywordsButLength(_RowKeywordsButLength, total=False):
    """The keywords of a layer, which declares `max_seq_length` itself as a positional parameter."""

    label_type: LabelType


class FineTuningKeywords(FineTuningKeywordsButLength, RowKeywords, total=False):
    pass


class ExampleBatch(Protocol):
    """The texts of one call, with the operations that differ between TensorFlow and NumPy."""

    @property
    def xp(self) -> Functions: ...

    def rows(self, windowing: Windowing) -> dict[str, Array]:
        """Tokenizes the texts into rows. The outputs have the core's names, such as "ids" and
        "mask".
        """

    def spans(self, labels: Labels, examples: Array) -> Array:
        """Validates span labels, and returns them as integers of shape `[examples, 2]`. `examples`
        has each row's example index.
        """

    def last_text_lengths(self) -> Array:
        """Returns the length of each example's last text, in characters as the core counts them."""

    def word_labels(self, labels: Labels, examples: Array) -> tuple[Array, Array]:
        """Validates word labels. Returns them concatenated, with one spare element at the end, and
        the index at which each example's labels begin.
        """

    def take(self, examples: Array, values: Labels) -> Labels:
        """Gathers per-example `values` by `examples`, so that each row (window) of a long example
        has that example's value.
        """


class FineTuningJob:
    """The validated plan of a `bert_preprocess` call: everything that does not depend on the texts.

    With `never_fails`, as in serving, a text that should stay whole is truncated if it would
    otherwise make the call fail.
    """

    def __init__(
        self, vocab: Vocab, segment_count: int, options: FineTuning, never_fails: bool = False
    ) -> None:
        self.recipe = Recipe(vocab, segment_count, options.layout, options.trimming(vocab))
        vocab.model.require_text("Tokenizing")
        self.windowing, self._labelling = options.windowing(vocab), None
        self.has_default_buckets = options.has_default_buckets(vocab)
        length, trim = self.recipe.trimming.max_seq_length, self.recipe.trimming.trim
        self.widths = self.windowing.widths(length)
        self.keeps_text_whole = segment_count > 1 and trim in ("only_first", "only_second")
        has_windows = options.stride is not None
        self.query_cut = self.windowing.query_cut(length, segment_count) if has_windows else None
        if never_fails and (has_windows or self.keeps_text_whole):
            self.query_cut = self._cut_that_never_fails()
        if options.label_type != "example":
            self._labelling = Labelling(options.label_type, self.recipe, self.windowing)
        # Built even for the portable graph, since the core validates the options.
        self.native = self.for_core(self.windowing)

    def _cut_that_never_fails(self) -> QueryCut | None:
        """Returns a token limit for the texts that must stay whole, such as a question, so that the
        remaining text always has room for more tokens than the stride.
        """
        recipe, stride, prefix = self.recipe, self.windowing.stride, self.windowing.prefix
        length, count = recipe.trimming.max_seq_length, recipe.segment_count
        spare = length - recipe.vocab.template.special_count(count) - (stride or 0) - 1
        if prefix and stride is not None and (count == 1 or recipe.trimming.trim == "only_first"):
            # Joined to the text, the prefix's last word may split into as many pieces as it has
            # bytes.
            pieces = recipe.vocab.compiled.tokenize([prefix], False, 1)["ids"]
            spare -= len(pieces) + len(prefix.rpartition(" ")[2].encode())
        cut, most = self.windowing.query_cut(length, count), spare // max(1, count - 1)
        if most >= (cut.length if cut else 0):
            return cut
        if most < 1 or not cut or not cut.only_to_fit:
            raise ValueError(
                f"With max_seq_length={length} and stride={stride}, a window may never move on, "
                "and its request would fail all those of its batch; use a larger max_seq_length, "
                "or a smaller stride, max_query_length or prefix."
            )
        return cut._replace(length=most)

    def for_core(self, windowing: Windowing) -> _core.WindowOptions:
        unit = windowing.offset_unit
        return _core.WindowOptions(
            self.recipe.native_rows,
            set(windowing.extras),
            buckets=self.widths.buckets,
            width_step=self.widths.step,
            stride=windowing.stride,
            max_windows=windowing.max_windows,
            query_cut=self.query_cut,
            prefix=windowing.prefix or "",
            counts_characters=None if unit is None else unit == "char",
        )

    def run(
        self,
        examples: ExampleBatch,
        passed_through: Mapping[Any, Any],
        labels: Labels,
        sample_weight: Labels,
    ) -> ModelInputs:
        labelling, weights = self._labelling, None
        if labelling is None or labels is None:
            outputs = examples.rows(self.windowing)
        else:
            rows = examples.rows(labelling.options)
            is_apart = labelling.changes_unit
            outputs = examples.rows(self.windowing) if is_apart else labelling.asked_of(rows)
            labels, weights = _labels_of_rows(labelling, examples, rows, labels)
        if self.windowing.stride is not None:
            take = functools.partial(examples.take, outputs["example_index"])
            passed_through = _repeated(passed_through, take)
            sample_weight = _repeated(sample_weight, take)
            labels = labels if labelling else _repeated(labels, take)
        if weights is not None:
            sample_weight = _weighted(examples.xp, weights, sample_weight)
        inputs = self.recipe.layout.arrange(outputs, passed_through)
        return with_labels(inputs, labels, sample_weight)


@cached_check
def fine_tuning_job(
    vocab: Vocab, segment_count: int, never_fails: bool = False, /, **options: Unchecked
) -> FineTuningJob:
    return FineTuningJob(vocab, segment_count, FineTuning(**options), never_fails)


def _labels_of_rows(
    labelling: Labelling, given: ExampleBatch, rows: Rows, labels: Labels
) -> tuple[Array, Array | None]:
    """Returns the labels for each row, and for word labels their weights too."""
    xp, is_lone_row = given.xp, rows["ids"].ndim == 1
    if is_lone_row:
        rows = {name: each[None] for name, each in rows.items()}
    examples = rows.get("example_index", xp.arange(xp.size(rows["ids"], 0)))
    if labelling.label_type == "span":
        spans = checked_spans(xp, given.spans(labels, examples), given.last_text_lengths())
        positions = labelling.of_spans(xp, rows, spans, examples)
        return positions[0] if is_lone_row else positions, None
    flat, firsts = given.word_labels(labels, examples)
    labels, weights = labelling.of_words(xp, rows, flat, xp.take(firsts, examples))
    return (labels[0], weights[0]) if is_lone_row else (labels, weights)


def _repeated(values: Labels, take: Callable[[Labels], Labels]) -> Labels:
    """Maps `take` over a nested structure of labels, weights or pass-through features."""
    if isinstance(values, Mapping):
        return {key: _repeated(each, take) for key, each in values.items()}
    if isinstance(values, tuple) and all(len(getattr(each, "shape", ())) for each in values):
        return tuple(_repeated(each, take) for each in values)
    return None if values is None else take(values)


def _weighted(xp: Functions, weights: Array, sample_weight: Labels) -> Array:
    """Multiplies each row's token weights by its example's `sample_weight`."""
    if sample_weight is None:
        return weights
    by_row = xp.cast(sample_weight, "float32")
    if len(by_row.shape) != len(weights.shape) - 1:
        raise ValueError(
            f"sample_weight has shape {list(by_row.shape)}; with label_type='word', give one "
            "number for each example."
        )
    return weights * by_row[..., None]
