"""Compares the portable graph with the kernels."""

import itertools

import numpy as np
import tensorflow as tf

import tf_bertprep as bp
from tf_bertprep.ops import tokenizing


def as_bytes(texts):
    return [t if isinstance(t, bytes) else t.encode(errors="surrogatepass") for t in texts]


def assert_same(vocab, texts):
    """Compares ids and words, with offsets and without."""
    texts = as_bytes(texts)
    for with_offsets in (True, False):
        ours, kernels = (
            tokenizing.run_kernel_or_graph(
                vocab, tf.constant(texts), portable, with_offsets=with_offsets, with_words=True
            )
            for portable in (True, False)
        )
        for found, expected in zip(ours, kernels, strict=True):
            parts = (tf.nest.flatten(x, expand_composites=True) for x in (found, expected))
            if not all(map(np.array_equal, *parts)):
                _fail_on_the_shortest(texts, _nested_lists(found), _nested_lists(expected))


def assert_same_rows(vocab, features, **options):
    ours, kernels = (
        bp.bert_preprocess(vocab, features, portable=portable, **options)
        for portable in (True, False)
    )
    assert ours.keys() == kernels.keys()
    for name in kernels:
        np.testing.assert_array_equal(ours[name], kernels[name], name, strict=True)


def _nested_lists(ragged):
    """`to_list` slices each row with ops, which takes milliseconds."""
    values = ragged.flat_values.numpy().tolist()
    for splits in reversed(ragged.nested_row_splits):
        values = [values[begin:end] for begin, end in itertools.pairwise(splits.numpy())]
    return values


def _fail_on_the_shortest(texts, found, expected):
    wrong = [row for row in zip(texts, found, expected, strict=True) if row[1] != row[2]]
    raise AssertionError(min(wrong, key=lambda row: len(row[0])))
