"""`detokenize`, for WordPiece. test_encoders.py has the other models."""

import functools

import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp


@pytest.fixture(params=[False, True], ids=["kernel", "portable"])
def detokenize(request):
    return functools.partial(bp.detokenize, portable=request.param)


def test_rows_of_any_shape_give_their_texts(detokenize, tiny):
    assert as_lists(detokenize(tiny, [5, 11, 7])) == b"ab c"
    assert as_lists(detokenize(tiny, [[11, 5], []])) == [b"##b a", b""]
    assert as_lists(detokenize(tiny, tf.constant([[[5, 6]], [[7, 10]]], tf.int16))) == [
        [b"a b"],
        [b"ca"],
    ]
    run = tf.function(functools.partial(detokenize, tiny), [tf.TensorSpec([None, None], tf.int32)])
    assert as_lists(run([[5, 11]])) == [b"ab"]


@pytest.mark.parametrize("skips", [False, True])
def test_labels_and_special_tokens_are_left_out_as_by_decode(detokenize, tiny, skips):
    rows = [[2, 10, 4, 11, -100, 1, 6, 3, 0], [-100], [2, 3]]
    texts = (
        [b"##ab b", b"", b""]
        if skips
        else [b"[CLS]a [MASK]b [UNK] b [SEP] [PAD]", b"", b"[CLS] [SEP]"]
    )
    assert as_lists(detokenize(tiny, rows, skip_special_tokens=skips)) == texts
    assert [text.encode() for text in tiny.decode(rows, skip_special_tokens=skips)] == texts


def test_an_unknown_token_that_the_vocabulary_lacks_is_spelled(detokenize):
    with pytest.warns(UserWarning, match="has no"):
        vocab = bp.Vocab(["a", "b"])
    assert as_lists(detokenize(vocab, [0, -1, 1])) == b"a [UNK] b"
    assert as_lists(detokenize(vocab, [0, -1, 1], skip_special_tokens=True)) == b"a b"
    with pytest.raises(tf.errors.InvalidArgumentError, match="not in this vocabulary"):
        detokenize(vocab, [2])


@pytest.mark.parametrize("id_", [-1, 15, 2**32 + 5])
def test_a_foreign_id_is_refused(detokenize, tiny, id_):
    with pytest.raises(tf.errors.InvalidArgumentError, match="not in this vocabulary of 15"):
        detokenize(tiny, tf.constant([id_], tf.int64))


def test_decode_in_a_graph_names_detokenize(tiny):
    for ids in (tf.constant([[5]]), tf.ragged.constant([[5]])):
        with pytest.raises(TypeError, match=r"bp\.detokenize"):
            tf.function(tiny.decode, autograph=False)(ids)
