"""A model's outputs for rows, as spans of the texts. All of it is stock ops."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import ModelInputs, TensorLike
from tf_bertprep._rows import layouts
from tf_bertprep.ops import tensors
from tf_bertprep.ops.portable.vectors import asserting, before, places_of, search


class _Rows(NamedTuple):
    """All have an axis of rows."""

    is_text: tf.Tensor  # Of each token: whether it is of the last text.
    starts: tf.Tensor
    ends: tf.Tensor
    examples: tf.Tensor
    example_count: tf.Tensor
    is_batch: bool

    @classmethod
    def of(cls, rows: ModelInputs) -> "_Rows":
        offsets = tf.convert_to_tensor(rows["offsets"])
        mask = tf.cast(rows[layouts.with_keys(rows).keys["mask"]], tf.bool)
        is_batch = offsets.shape.rank != 2
        if not is_batch:
            offsets, mask = offsets[None], mask[None]
        starts, ends = tf.unstack(offsets, 2, axis=2)
        # Only special tokens and padding end at 0, and one separator follows the last text.
        separators_after = tf.cumsum(tf.cast(mask & (ends == 0), tf.int32), 1, reverse=True)
        examples = tf.cast(rows.get("example_index", tf.range(tf.shape(mask)[0])), tf.int32)
        count = tf.maximum(tf.reduce_max(examples), -1) + 1
        return cls((ends > 0) & (separators_after == 1), starts, ends, examples, count, is_batch)

    def by_token(self, name: str, values: TensorLike) -> tf.Tensor:
        values = tf.convert_to_tensor(values)
        values = values if self.is_batch else values[None]
        if not values.shape.is_compatible_with(self.is_text.shape):
            raise ValueError(
                f"{name} has shape {values.shape}; pass one value for each token of the rows, "
                f"as {self.is_text.shape}."
            )
        return values

    def results(self, **by_example: tf.Tensor) -> dict[str, tf.Tensor]:
        return by_example if self.is_batch else {name: x[0] for name, x in by_example.items()}


@tensors.plain_python
def best_answers(
    rows: ModelInputs,
    start_logits: TensorLike,
    end_logits: TensorLike,
    *,
    max_answer_length: int = 30,
) -> dict[str, tf.Tensor]:
    """Returns the `start`, `end` and `score` of each example's best answer in its last text.

    The score is the probability of the start times that of the end, each among the window's text
    and its `[CLS]`. An example without text has zeros. Keras's symbolic tensors work too.

    Args:
        rows: What `bert_preprocess` gave, with `extras=["offsets"]`. Places are in their unit.
        start_logits, end_logits: A number for each token of the rows.
        max_answer_length: The most tokens in an answer.

    >>> import tf_bertprep as bp
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "what", "hot", "tea"]
    >>> rows = bp.bert_preprocess(vocab, ("What", "Hot tea"), max_seq_length=6, extras=["offsets"])
    >>> answer = best_answers(rows, [0.0, 0, 0, 0, 9, 0], [0.0, 0, 0, 0, 9, 0])
    >>> "Hot tea"[answer["start"] : answer["end"]]
    'tea'
    """
    longest = arguments.in_range("max_answer_length", max_answer_length, 1, tf.int32.max)
    _require_extras("best_answers", rows, ["offsets"])
    if _is_symbolic(start_logits):
        return _in_keras("BestAnswers", rows, start_logits, end_logits, max_answer_length=longest)
    text = _Rows.of(rows)
    width = tf.shape(text.is_text)[1]

    def log_probabilities(name: str, logits: TensorLike) -> tf.Tensor:
        logits = tf.cast(text.by_token(name, logits), tf.float32)
        counted = tf.where(text.is_text | (tf.range(width) == 0), logits, -np.inf)
        return tf.where(text.is_text, tf.nn.log_softmax(counted), -np.inf)

    reach = tf.minimum(longest, width)
    ends = tf.pad(
        log_probabilities("end_logits", end_logits), [[0, 0], [0, reach]], constant_values=-np.inf
    )
    bands = tf.gather(ends, tf.range(width)[:, None] + tf.range(reach), axis=1)
    by_start = log_probabilities("start_logits", start_logits) + tf.reduce_max(bands, 2)
    firsts = tf.argmax(by_start, 1, tf.int32)
    lasts = firsts + tf.argmax(tf.gather(bands, firsts, batch_dims=1), 1, tf.int32)
    scores = tf.reduce_max(by_start, 1)

    best = _first_best(scores, text.examples, text.example_count)
    return text.results(
        start=tf.gather(tf.gather(text.starts, firsts, batch_dims=1), best),
        end=tf.gather(tf.gather(text.ends, lasts, batch_dims=1), best),
        score=tf.exp(tf.gather(scores, best)),
    )


@tensors.plain_python
def tagged_spans(
    rows: ModelInputs, tags: TensorLike, tag_names: Sequence[str]
) -> dict[str, tf.Tensor]:
    """Returns the `starts`, `ends` and `types` of the spans in each example's last text.

    Each is `[batch, most spans]`, padded with 0, 0 and "". A word has the tag of its first piece,
    in the window where that has the most text on both sides. Keras's symbolic tensors work too.

    Args:
        rows: What `bert_preprocess` gave for raw text, with `extras=["offsets", "word_ids"]`.
            Places are in the unit of those offsets.
        tags: For each token of the rows, the number of its tag, or a score for every tag.
        tag_names: "O", and "B-" or "I-" before a type. An "I-" after another type begins a span.

    >>> import tf_bertprep as bp
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "in", "os", "##lo"]
    >>> extras = ["offsets", "word_ids"]
    >>> rows = bp.bert_preprocess(vocab, "In Oslo", max_seq_length=5, extras=extras)
    >>> spans = tagged_spans(rows, [0, 0, 1, 0, 0], ["O", "B-LOC", "I-LOC"])
    >>> [each.numpy().tolist() for each in spans.values()]
    [[3], [7], [b'LOC']]
    """
    names = _checked_names(tag_names)
    _require_extras("tagged_spans", rows, ["offsets", "word_ids"])
    if _is_symbolic(tags):
        return _in_keras("TaggedSpans", rows, tags, tag_names=names)
    text, tags = _Rows.of(rows), tf.convert_to_tensor(tags)
    if tags.dtype.is_floating:
        if not tags.shape[-1:].is_compatible_with([len(names)]):
            raise ValueError(
                f"tags has the shape {tags.shape}, and tag_names has {len(names)} names; pass "
                "integers, or a score for each name."
            )
        tags = tf.argmax(tags, -1)
    words = _words(text, text.by_token("word_ids", rows["word_ids"]), text.by_token("tags", tags))

    types = sorted({name[2:] for name in names} | {""})  # "O" has the type "", which is 0.
    own_types = tf.gather([types.index(name[2:]) for name in names], words.tags)
    is_inside = tf.gather([name.startswith("I-") for name in names], words.tags)
    goes_on = is_inside & (own_types == before(own_types)) & (words.numbers > 0)
    firsts = places_of((own_types > 0) & ~goes_on)
    lasts = places_of((own_types > 0) & ~tf.roll(goes_on, -1, 0))
    splits = search(tf.gather(words.examples, firsts), tf.range(text.example_count + 1))

    def padded(values: tf.Tensor) -> tf.Tensor:
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False).to_tensor()

    return text.results(
        starts=padded(tf.gather(words.starts, firsts)),
        ends=padded(tf.gather(words.ends, lasts)),
        types=padded(tf.gather(types, tf.gather(own_types, firsts))),
    )


class _Words(NamedTuple):
    """Those of all the examples, in order."""

    examples: tf.Tensor
    numbers: tf.Tensor  # Within the example.
    starts: tf.Tensor
    ends: tf.Tensor
    tags: tf.Tensor


def _words(text: _Rows, word_ids: tf.Tensor, tags: tf.Tensor) -> _Words:
    """Joins the windows of each example."""
    flags = tf.cast(text.is_text, tf.int32)
    context = tf.minimum(tf.cumsum(flags, 1), tf.cumsum(flags, 1, reverse=True))
    opens_word = word_ids != tf.roll(word_ids, 1, 1)
    tokens = tf.where(text.is_text)
    numbers, starts, ends, tags, context, opens_word = (
        tf.gather_nd(each, tokens)
        for each in (tf.cast(word_ids, tf.int32), text.starts, text.ends, tags, context, opens_word)
    )
    examples = tf.gather(text.examples, tokens[:, 0])
    keys = tf.cast(examples, tf.int64) * 2**32 + tf.cast(numbers, tf.int64)
    distinct, owners = tf.unique(keys)
    count = tf.size(distinct)

    # One character gives at most two words, so a third cannot begin a whole text.
    with asserting(
        tf.reduce_all((numbers < 2) | (starts > 0)),
        "The rows are of split words, whose offsets lie inside each word; make them of raw text.",
    ):
        word_starts = tf.math.unsorted_segment_min(starts, owners, count)
    is_first = opens_word & (starts == tf.gather(word_starts, owners))
    chosen = _first_best(tf.where(is_first, context, 0), owners, count)
    return _Words(
        tf.gather(examples, chosen),
        tf.gather(numbers, chosen),
        word_starts,
        tf.math.unsorted_segment_max(ends, owners, count),
        tf.gather(tags, chosen),
    )


def _first_best(scores: tf.Tensor, owners: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Returns, for each owner, the place of its highest score."""
    is_beaten = scores < tf.gather(tf.math.unsorted_segment_max(scores, owners, count), owners)
    # The highest of no finite scores is the lowest finite number, which beats them all.
    size = tf.size(scores)
    ranks = tf.range(size) + size * tf.cast(is_beaten, tf.int32)
    return tf.math.unsorted_segment_min(ranks, owners, count) % tf.maximum(size, 1)


def _checked_names(tag_names: Sequence[str]) -> list[str]:
    if isinstance(tag_names, str | Mapping | set | frozenset):
        raise TypeError(
            f"tag_names={arguments.describe(tag_names)} is not a list; list the names by number."
        )
    names = [arguments.string("tag_names", name) for name in tag_names]
    for name in names:
        if name != "O" and not (name.startswith(("B-", "I-")) and name[2:]):
            raise ValueError(f"The tag {name!r} is not BIO; use 'O', 'B-{name}' and 'I-{name}'.")
    return names


def _require_extras(caller: str, rows: ModelInputs, extras: list[str]) -> None:
    if not isinstance(rows, Mapping) or not all(name in rows for name in extras):
        raise ValueError(f"{caller} needs the dict that bert_preprocess gives with {extras=}.")


def _is_symbolic(value: object) -> bool:
    return type(value).__name__ == "KerasTensor"


def _in_keras(layer: str, *inputs: Any, **options: Any) -> dict[str, Any]:
    """`layers` registers these as soon as Keras is imported."""
    kind = sys.modules["keras"].saving.get_registered_object(f"tf_bertprep>{layer}")
    return dict(kind(**options)(*inputs))
