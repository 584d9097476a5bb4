import functools
import random
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import as_lists
from processes import run_python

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
        import numpy
        import tf_bertprep as bp
        import tf_bertprep.cli
        bp.numpy.bert_pretrain_preprocess(bp.Vocab.load(), ["Tea time"])
        next(iter(bp.numpy.pretraining_dataset(numpy.array(["Tea time"]), bp.Vocab.load())))
        print("tensorflow" in sys.modules)
    """
    assert run_python(code) == "False"


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    words = ["ab", "c", "Abc,", "d", "é", "ác", "中", "abab"]
    return [" ".join(rng.choices(words, k=rng.randrange(30))) for _ in range(700)]


def every_result(vocab, texts, threads=1):
    extras = ["offsets", "word_ids", "sequence_ids"]
    rows = bp.numpy.bert_preprocess(vocab, (texts, texts), max_seq_length=24, threads=threads)
    return as_lists(
        [
            vars(bp.numpy.tokenize(vocab, texts, offsets=True, threads=threads)),
            bp.numpy.tokenize(vocab, texts, threads=threads).ids,
            rows,
            bp.numpy.bert_preprocess(
                vocab, texts, max_seq_length=8, stride=2, extras=extras, threads=threads
            ),
            bp.numpy.bert_pretrain_preprocess(vocab, texts, seed=1, threads=threads),
            bp.numpy.mask(vocab, rows, seed=1, threads=threads),
        ]
    )


@pytest.mark.parametrize("count", [0, 1, 3, 700])
@pytest.mark.parametrize("threads", [2, 7, None])
def test_values_do_not_depend_on_threads(tiny, texts, count, threads):
    assert every_result(tiny, texts[:count], threads) == every_result(tiny, texts[:count])


def test_batches_and_their_state_do_not_depend_on_threads(tiny, texts, tmp_path):
    options = {"max_seq_length": 16, "seed": 1, "epochs": 3}
    texts = np.array(texts, object)
    bp.prepare(texts, tiny, tmp_path, **options)
    for make in (
        functools.partial(bp.numpy.pretraining_dataset, texts, tiny, **options),
        functools.partial(bp.numpy.load_shards, tmp_path, seed=1),
    ):
        alone, ahead = (
            [(as_lists(batch), batches.state_dict()) for batch in batches]
            for batches in (make(), make(threads=3))
        )
        assert len(alone) > 3
        assert alone == ahead


def test_threads_report_the_first_bad_row(tiny):
    pairs = ["a"] * 999, ["a"] * 500 + ["a " * 9] * 499
    with pytest.raises(ValueError, match="row 500 "):
        bp.numpy.bert_preprocess(tiny, pairs, max_seq_length=8, trim="only_first", threads=4)
    with pytest.raises(ValueError, match="threads=0 is out of range"):
        bp.numpy.tokenize(tiny, "a", threads=0)


def test_threads_are_kept_and_a_forked_child_makes_its_own():
    code = """
        import os, tf_bertprep as bp
        def new_threads():
            before = len(os.listdir("/proc/self/task"))
            assert bp.numpy.tokenize(["a"], ["a"] * 999, threads=3).to_list() == [[0]] * 999
            return len(os.listdir("/proc/self/task")) - before
        bp.numpy.tokenize(["a"], "a")
        print(new_threads(), new_threads(), flush=True)
        if os.fork() == 0:
            os._exit(new_threads())
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code).split() == ["2", "0", "2"]


@pytest.mark.parametrize(
    "kind", ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]
)
def test_arrow_gives_what_its_list_gives(tiny, texts, kind):
    array = pa.array([None, *texts[:60]], getattr(pa, kind)())[1:]
    expected = every_result(tiny, array.to_pylist())
    assert every_result(tiny, array) == expected
    assert every_result(tiny, pa.chunked_array([array[:9], array[:0], array[9:]]), 2) == expected


def test_arrow_is_read_and_written_in_place(tiny):
    class OnlyTheInterface:
        def __arrow_c_array__(self, requested_schema=None):
            return pa.array(["ab", "", "c"]).__arrow_c_array__()

    before = pa.total_allocated_bytes()
    tokens = bp.numpy.tokenize(tiny, OnlyTheInterface())
    rows = pa.array(tokens)
    assert rows.to_pylist() == [[5, 11], [], [7]]
    assert rows.values.buffers()[1].address == tokens.ids.ctypes.data
    del rows
    assert pa.total_allocated_bytes() == before


def test_arrow_that_is_not_text_is_refused(tiny):
    with pytest.raises(TypeError, match=r"texts\[2\] is null"):
        bp.numpy.tokenize(tiny, pa.chunked_array([["a"], ["b", None]]))
    with pytest.raises(TypeError, match="Int64"):
        bp.numpy.tokenize(tiny, pa.array([1]))


@pytest.mark.parametrize("dtype", [object, "string[pyarrow]", "category"])
def test_pandas_columns(tiny, dtype):
    assert bp.numpy.tokenize(tiny, pd.Series(["c", "ab"], dtype=dtype)).to_list() == [[7], [5, 11]]
