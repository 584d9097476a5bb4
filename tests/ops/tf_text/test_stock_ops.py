"""With portable=True, TF Text's names give what they give on the kernels, from stock ops."""

import functools

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from helpers import as_lists, described, random_ragged
from processes import run_after_tensorflow

import tf_bertprep as bp

TOKENS = ["[UNK]", "a", "##a", "##b", "é", "A", "!", "中", "a b", "##", "ab" * 3]
TEXTS = ["Aab ab!", "", "é中 éa\tÉ", b"a\xffb a\x01", "ababab abababa", "a b", "##a", "aaa " * 3]


def assert_same_in_stock_ops(run, *arguments):
    graph = tf.function(functools.partial(run, True), autograph=False).get_concrete_function(
        *arguments
    )
    assert b"Bertprep" not in graph.graph.as_graph_def().SerializeToString()
    assert described(graph(*arguments)) == described(run(False, *arguments))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("BertTokenizer", {"lower_case": True}),
        ("BertTokenizer", {"max_bytes_per_word": 3, "token_out_type": tf.string}),
        ("BertTokenizer", {"unknown_token": "<absent>", "token_out_type": tf.int32}),
        ("WordpieceTokenizer", {"max_bytes_per_word": 6}),
        ("FastWordpieceTokenizer", {}),
        ("FastBertTokenizer", {"lower_case_nfd_strip_accents": True, "no_pretokenization": True}),
    ],
)
def test_tokenizers(name, options):
    def run(portable, texts, plain, ids):
        tokenizer = getattr(bp, name)(TOKENS, portable=portable, **options)
        return (
            tokenizer.tokenize(plain),
            tokenizer.tokenize_with_offsets(texts),
            tokenizer.detokenize(ids),
        )

    ids = tf.ragged.constant([[2, 3, 1, 9, 2], [], [8]])
    assert_same_in_stock_ops(run, tf.constant(TEXTS), tf.constant([TEXTS[:2], TEXTS[4:6]]), ids)


@pytest.mark.parametrize(
    "option",
    [
        {"keep_whitespace": True},
        {"normalization_form": "NFC"},
        {"preserve_unused_token": True},
        {"split_unknown_characters": True},
        {"max_chars_per_token": 2},
        {"suffix_indicator": "@@"},
        {"unknown_token": None},
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_without_a_portable_form_is_refused_by_name(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} has no form in stock ops"):
        bp.BertTokenizer(TOKENS, portable=True, **option)


@pytest.mark.parametrize(("count", "rank"), [(1, 2), (3, 2), (2, 3)])
def test_trimming_joining_and_padding(count, rank):
    def run(portable, segments, budgets):
        kinds = [bp.RoundRobinTrimmer, bp.WaterfallTrimmer, bp.ShrinkLongestTrimmer]
        trimmed = [
            kind(budget, axis, portable=portable).trim(segments)
            for kind in kinds
            for budget, axis in [(5, 1), (budgets, -1)]
        ]
        joined = bp.combine_segments(segments, 101, 102, portable=portable)
        padded = [
            bp.pad_model_inputs(joined[0], length, 7, portable=portable) for length in (6, -1)
        ]
        return as_rows(
            [trimmed, joined, bp.concatenate_segments(segments, portable=portable), padded]
        )

    def as_rows(structure):
        return tf.nest.flatten(structure, expand_composites=True)

    rng = np.random.default_rng(0)
    segments = [random_ragged(rng, rank) for _ in range(count)]
    assert_same_in_stock_ops(run, segments, tf.constant([0, 3, -1, 4, 99]))


def test_the_guides_steps_are_served_without_the_package(tmp_path):
    def steps(text, tokenizer, first, second, **portable):
        segments = [tokenizer.tokenize(each).merge_dims(-2, -1) for each in (first, second)]
        segments = text.RoundRobinTrimmer(5, **portable).trim(segments)
        ids, types = text.combine_segments(segments, 101, 102, **portable)
        return [
            *text.pad_model_inputs(ids, 9, **portable),
            text.pad_model_inputs(types, 9, **portable)[0],
        ]

    (tmp_path / "v.txt").write_text("\n".join(TOKENS[:8]))
    model, pair = tf.Module(), (["Aab ab!", "a"], ["a a a", "中"])
    model.tokenizer = bp.BertTokenizer(str(tmp_path / "v.txt"), lower_case=True, portable=True)
    model.serve = tf.function(
        functools.partial(steps, bp, model.tokenizer, portable=True),
        [tf.TensorSpec([None], tf.string)] * 2,
    )
    tf.saved_model.save(model, str(tmp_path / "m"))
    code = f"""
        import sys, tensorflow as tf
        sys.modules.update(tf_bertprep=None, tensorflow_text=None)
        model = tf.saved_model.load(sys.argv[1])
        print([each.numpy().tolist() for each in model.serve(*{pair!r})])
    """
    theirs = tensorflow_text.BertTokenizer(str(tmp_path / "v.txt"), lower_case=True)
    assert run_after_tensorflow(code, tmp_path / "m") == str(
        as_lists(steps(tensorflow_text, theirs, *pair))
    )
