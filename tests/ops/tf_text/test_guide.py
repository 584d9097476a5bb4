"""The values of TF Text's BERT preprocessing guide."""

import inspect
import runpy
import types
from pathlib import Path

import numpy as np
import pytest
import tensorflow_text
from helpers import as_lists
from processes import importing

import tf_bertprep as text

COMBINED = [[3, 22, 9, 24, 23, 4, 16, 5, 19, 6, 4], [3, 18, 12, 15, 13, 4, 21, 28, 30, 27, 4]]
SEGMENT_IDS = [[0] * 6 + [1] * 5] * 2
SHARED_NAMES = [name for name in text.__all__ if hasattr(tensorflow_text, name)]


@pytest.fixture(scope="module")
def example():
    path = Path(__file__).parents[3] / "examples/step_by_step.py"
    return types.SimpleNamespace(**runpy.run_path(str(path)))


def test_step_by_step(example):
    tokenizer = text.BertTokenizer(example.make_table())
    a, b = (tokenizer.tokenize(texts) for texts in example.PAIRS.values())
    assert a.to_list() == [
        [[22, 9], [24], [23, 11, 10], [28], [14], [15, 13, 7]],
        [[18, 12], [15, 13, 8]],
    ]
    assert b.to_list() == [
        [[16, 5], [19, 6], [28], [30], [21], [0]],
        [[21], [28], [30], [27], [29]],
    ]
    trimmed = text.RoundRobinTrimmer(max_seq_length=8).trim([x.merge_dims(-2, -1) for x in (a, b)])
    assert as_lists(text.combine_segments(trimmed, 3, 4)) == (COMBINED, SEGMENT_IDS)


def test_as_one_mapped_function(example):
    batch = {key: value.numpy() for key, value in example.batch.items()}
    assert batch["masked_lm_weights"].tolist() == [[1, 1, 0, 0, 0]] * 2
    restored = batch["input_word_ids"].copy()
    np.put_along_axis(
        restored, batch["masked_lm_positions"][:, :2], batch["masked_lm_ids"][:, :2], 1
    )
    assert (restored.tolist(), batch["input_type_ids"].tolist()) == (COMBINED, SEGMENT_IDS)


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return [(p.name, p.default) for p in parameters if p.kind != p.KEYWORD_ONLY]


def test_all_the_shared_names_are_there():
    assert len(SHARED_NAMES) == 21


@pytest.mark.parametrize("name", SHARED_NAMES)
def test_arguments_defaults_and_methods_are_tf_texts(name):
    ours, theirs = getattr(text, name), getattr(tensorflow_text, name)
    expected = [(n, None if n == "basic_tokenizer_class" else d) for n, d in arguments(theirs)]
    assert arguments(ours) == expected
    for member in [m for m in dir(theirs) if not m.startswith("_")]:
        our_member, their_member = getattr(ours, member), getattr(theirs, member)
        if inspect.isfunction(their_member):
            assert list(dict(arguments(our_member))) == list(dict(arguments(their_member))), member


@pytest.mark.parametrize(
    "imports", ["tf_bertprep, tensorflow_text", "tensorflow_text, tf_bertprep"]
)
@pytest.mark.slow
def test_both_packages_run_in_one_process(imports):
    code = f"""
        import {imports}
        for text in ({imports}):
            print(text.FastWordpieceTokenizer(["[UNK]", "a"]).tokenize(["a b"]).to_list())
    """
    assert importing(imports)(code).split("\n") == ["[[1, 0]]"] * 2
