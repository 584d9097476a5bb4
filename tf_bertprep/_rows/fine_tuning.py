"""`bert_preprocess`: its options, and the steps that TensorFlow and NumPy share."""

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
from tf_bertprep._rows.labels import Labelling, LabelType, Rows
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import QueryCut, Windowing, WindowingKeywords
from tf_bertprep.vocab import Vocab


@dataclasses.dataclass(frozen=True)
class PreprocessOptions(Windowing):
    """What rows are like, with or without labels. `bert_preprocess` describes each."""

    max_seq_length: int | None = option(None, arguments.integer)
    trim: Trim | None = option(None, arguments.string)
    layout: LayoutName = option("tf", arguments.string)
    text_keys: Sequence[str] | None = option(None, checked_keys)

    def trimming(self, vocab: Vocab) -> Trimming:
        """Takes what is not given from the vocabulary's checkpoint."""
        length = vocab.max_seq_length or Trimming.max_seq_length
        return Trimming(
            length if self.max_seq_length is None else self.max_seq_length,
            cast(Trim, vocab.spec.trim) if self.trim is None else self.trim,
        )

    def has_default_buckets(self, vocab: Vocab) -> bool:
        """A model's length is only its limit. One that the user gave, or Google's, is a width."""
        return self.padding is None and self.max_seq_length is None and bool(vocab.max_seq_length)

    def with_full_width_by_default(self) -> "PreprocessOptions":
        return dataclasses.replace(self, padding=self.padding or "max_length")

    def windowing(self, vocab: Vocab) -> Windowing:
        """In the result, a `prefix` of None is no prefix, and a `padding` of None the length."""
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
    """The options of `bert_preprocess`, which describes each."""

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
    """A layer takes its length by position too."""

    label_type: LabelType


class FineTuningKeywords(FineTuningKeywordsButLength, RowKeywords, total=False):
    pass


class ExampleBatch(Protocol):
    """The texts of one call, and what only their framework can do with them."""

    @property
    def xp(self) -> Functions: ...

    def rows(self, windowing: Windowing) -> dict[str, Array]:
        """Returns the outputs under the core's names."""

    def spans(self, labels: Labels, examples: Array) -> Array:
        """Returns integers, as [examples, 2]. `examples` has the example of each row."""

    def word_labels(self, labels: Labels, examples: Array) -> tuple[Array, Array]:
        """Returns the labels end to end, and one more; and where those of each example begin."""

    def take(self, examples: Array, values: Labels) -> Labels:
        """Repeats the values of each example for its rows."""


class FineTuningJob:
    """All that does not depend on the texts, checked.

    With `never_fails`, any text that stands beside the one to cut is cut where it would be refused.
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
        self.native = self.for_core(self.windowing)  # That checks it for the portable graph too.

    def _cut_that_never_fails(self) -> QueryCut | None:
        """Leaves each window more room than the stride, whatever stands beside it."""
        recipe, stride, prefix = self.recipe, self.windowing.stride, self.windowing.prefix
        length, count = recipe.trimming.max_seq_length, recipe.segment_count
        spare = length - recipe.vocab.template.special_count(count) - (stride or 0) - 1
        if prefix and stride is not None and (count == 1 or recipe.trimming.trim == "only_first"):
            # Joined to the text, the prefix's last word may fall into a piece for each byte.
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
    """Returns the labels, and for words their weights."""
    xp, is_lone_row = given.xp, rows["ids"].ndim == 1
    if is_lone_row:
        rows = {name: each[None] for name, each in rows.items()}
    examples = rows.get("example_index", xp.arange(xp.size(rows["ids"], 0)))
    if labelling.label_type == "span":
        positions = labelling.of_spans(xp, rows, given.spans(labels, examples), examples)
        return positions[0] if is_lone_row else positions, None
    flat, firsts = given.word_labels(labels, examples)
    labels, weights = labelling.of_words(xp, rows, flat, xp.take(firsts, examples))
    return (labels[0], weights[0]) if is_lone_row else (labels, weights)


def _repeated(values: Labels, take: Callable[[Labels], Labels]) -> Labels:
    """Calls `take` on each value of labels, weights or passed-through features."""
    if isinstance(values, Mapping):
        return {key: _repeated(each, take) for key, each in values.items()}
    if isinstance(values, tuple) and all(len(getattr(each, "shape", ())) for each in values):
        return tuple(_repeated(each, take) for each in values)
    return None if values is None else take(values)


def _weighted(xp: Functions, weights: Array, sample_weight: Labels) -> Array:
    """Multiplies the weights of each row's tokens by its example's."""
    if sample_weight is None:
        return weights
    by_row = xp.cast(sample_weight, "float32")
    if len(by_row.shape) != len(weights.shape) - 1:
        raise ValueError(
            f"sample_weight has shape {list(by_row.shape)}; with label_type='word', give one "
            "number for each example."
        )
    return weights * by_row[..., None]
