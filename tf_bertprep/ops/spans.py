"""Turns a model's token-level outputs into spans of the original texts, in stock ops."""

import sys
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import ModelInputs, TensorLike
from tf_bertprep._rows import spans
from tf_bertprep.ops import tensors
from tf_bertprep.ops.arrays import TENSORFLOW


@tensors.plain_python
def best_answers(
    rows: ModelInputs,
    start_logits: TensorLike,
    end_logits: TensorLike,
    *,
    max_answer_length: int = 30,
) -> dict[str, tf.Tensor]:
    """Returns the `start`, `end` and `score` of each example's best answer in its last text.

    The score is the probability of the start times that of the end, each from a softmax over the
    window's text and its `[CLS]`. `no_answer_score` is the same product for `[CLS]`, in the window
    where it is lowest. An example with no text has the score 0. Symbolic Keras tensors work too.

    Args:
        rows: The output of `bert_preprocess`, with `extras=["offsets"]`. The results are in
            the unit of those offsets.
        start_logits, end_logits: A number for each token of the rows.
        max_answer_length: The most tokens in an answer.

    >>> import tf_bertprep as bp
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "what", "hot", "tea"]
    >>> rows = bp.bert_preprocess(vocab, ("What", "Hot tea"), max_seq_length=6, extras=["offsets"])
    >>> answer = best_answers(rows, [0.0, 0, 0, 0, 9, 0], [0.0, 0, 0, 0, 9, 0])
    >>> "Hot tea"[answer["start"] : answer["end"]]
    'tea'
    """
    longest = spans.checked_answer_length(rows, max_answer_length)
    if _is_symbolic(start_logits):
        options = {"max_answer_length": longest, "gives_no_answer_score": True}
        return _in_keras("BestAnswers", rows, start_logits, end_logits, **options)
    return spans.best_answers(TENSORFLOW, rows, start_logits, end_logits, longest)


@tensors.plain_python
def tagged_spans(
    rows: ModelInputs, tags: TensorLike, tag_names: Sequence[str]
) -> dict[str, tf.Tensor]:
    """Returns the `starts`, `ends` and `types` of the tagged spans in each example's last text.

    Each is `[batch, most spans]`, padded with 0, 0 and "". A word takes the tag of its first piece,
    from the window in which that piece has the most context on both sides. Symbolic Keras tensors
    work too.

    Args:
        rows: The output of `bert_preprocess` for raw text, with `extras=["offsets", "word_ids"]`.
            The results are in the unit of those offsets.
        tags: For each token of the rows, the number of its tag, or a score for every tag.
        tag_names: "O", and a prefix of BIO, BIOES or BILOU before a type, as in "B-LOC". A tag that
            cannot continue an open span of its type begins a new one.

    >>> import tf_bertprep as bp
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "in", "os", "##lo"]
    >>> extras = ["offsets", "word_ids"]
    >>> rows = bp.bert_preprocess(vocab, "In Oslo", max_seq_length=5, extras=extras)
    >>> found = tagged_spans(rows, [0, 0, 1, 0, 0], ["O", "B-LOC", "I-LOC"])
    >>> [each.numpy().tolist() for each in found.values()]
    [[3], [7], [b'LOC']]
    """
    names = spans.checked_tag_names(rows, tag_names)
    if _is_symbolic(tags):
        return _in_keras("TaggedSpans", rows, tags, tag_names=names)
    return spans.tagged_spans(TENSORFLOW, rows, tags, names)


def _is_symbolic(value: object) -> bool:
    return type(value).__name__ == "KerasTensor"


def _in_keras(layer: str, *inputs: Any, **options: Any) -> dict[str, Any]:
    """Applies one of this package's layers, which are registered as soon as Keras is imported."""
    kind = sys.modules["keras"].saving.get_registered_object(f"tf_bertprep>{layer}")
    return dict(kind(**options)(*inputs))
