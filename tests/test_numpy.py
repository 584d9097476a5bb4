import sys

import numpy as np
import pytest
from helpers import run_python

import tf_bertprep as bp


def test_tokens_are_flat_and_index_by_row(tiny):
    tokens = bp.numpy.tokenize(tiny, ["ab", "", b"c"])
    assert (tokens.ids.tolist(), tokens.ids.dtype) == ([5, 11, 7], np.int32)
    assert tokens.row_splits.tolist() == [0, 2, 2, 3]
    assert (len(tokens), tokens[0].tolist(), tokens[-1].tolist()) == (3, [5, 11], [7])
    with pytest.raises(IndexError):
        tokens[3]


@pytest.mark.parametrize(
    "texts", ["ab", ("ab",), iter(["ab"]), np.array(["ab"]), np.array([b"ab"]), np.array("ab")]
)
def test_forms_of_texts(tiny, texts):
    assert bp.numpy.tokenize(tiny, texts).to_list() == [[5, 11]]


def test_empty_batch(tiny):
    assert bp.numpy.tokenize(tiny, [], offsets=True).to_list() == []


def test_what_is_not_text_is_named_by_its_place(tiny):
    with pytest.raises(TypeError, match=r"texts\[1\] has type NoneType"):
        bp.numpy.tokenize(tiny, ["a", None])


def test_texts_gain_no_cached_copy(tiny):
    text = "é" * int("1000")
    size = sys.getsizeof(text)
    bp.numpy.tokenize(tiny, [text])
    assert sys.getsizeof(text) == size


def test_tensorflow_is_not_imported():
    code = """
        import sys
        import tf_bertprep as bp
        import tf_bertprep.cli
        bp.numpy.bert_pretrain_preprocess(bp.Vocab.load(), ["Tea time"])
        next(iter(bp.numpy.pretraining_dataset(("Tea time",), bp.Vocab.load())))
        print("tensorflow" in sys.modules)
    """
    assert run_python(code) == "False"
