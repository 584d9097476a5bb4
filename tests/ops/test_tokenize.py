import google_bert
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp


@pytest.mark.parametrize(
    ("model", "ids"),
    [
        ("bert-base-uncased", [1045, 2066, 11937, 13186, 999]),
        ("bert-base-cased", [146, 1176, 27629, 13538, 106]),
    ],
)
def test_known_ids(model, ids):
    assert bp.tokenize(google_bert.vocab(model), ["I like tacos!"]).to_list() == [ids]


@pytest.mark.filterwarnings("ignore:The vocabulary cannot spell most capitals")
def test_known_ids_of_the_sample_vocabularies(shared):
    uncased, cased = shared / "cases/tiny_vocab.txt", shared / "cases/tiny_vocab_cased.txt"
    ids = bp.tokenize(uncased, "I love tacos, apples, and tea!")
    assert as_lists(ids) == [6, 7, 8, 5, 10, 11, 5, 9, 30, 41, 37, 3]
    ids = bp.tokenize(cased, "And I love tacos and salsa!")
    assert as_lists(ids) == [64, 64, 8, 9, 10, 30, 38, 49, 56, 38, 3]
    with pytest.warns(UserWarning, match="get the id -1"):
        vocab = bp.Vocab.load(cased, unk_token="[missing]")
    assert as_lists(bp.tokenize(vocab, "I love tacos!")) == [-1, 8, 9, 3]


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tf.constant("ab c"), [5, 11, 7]),
        (tf.constant(["a", ""]), [[5], []]),
        (tf.constant([["a", "b c"]]), [[[5], [6, 7]]]),
        (tf.constant([[["a"], ["b"]]]), [[[[5]], [[6]]]]),
        (tf.zeros([0], tf.string), []),
        (tf.zeros([2, 0], tf.string), [[], []]),
        (tf.ragged.constant([["a", "b"], []]), [[[5], [6]], []]),
        (tf.ragged.constant([["a"], []], row_splits_dtype=tf.int32), [[[5]], []]),
        (tf.ragged.constant([[["a", "b"]], []], ragged_rank=1), [[[[5], [6]]], []]),
    ],
)
def test_any_rank_gains_one_axis(tiny, text, expected, traced):
    def tokenize(text):
        return bp.tokenize(tiny, text), *bp.tokenize_with_offsets(tiny, text)

    if traced:
        spec = tf.type_spec_from_value(text)
        spec = (
            tf.TensorSpec([None] * text.shape.rank, tf.string)
            if isinstance(text, tf.Tensor)
            else spec
        )
        tokenize = tf.function(tokenize, input_signature=[spec])
    ids, same_ids, starts, ends = tokenize(text)
    assert as_lists(ids) == as_lists(same_ids) == expected
    assert (ids.dtype, starts.dtype, ends.dtype) == (tf.int32, tf.int64, tf.int64)
    assert ids.shape.rank == starts.shape.rank == text.shape.rank + 1


def test_static_sizes_survive_tracing(tiny):
    dataset = tf.data.Dataset.from_tensors(tf.fill([3, 2], "a"))
    assert dataset.map(lambda x: bp.tokenize(tiny, x)).element_spec.shape.as_list() == [3, 2, None]


def test_special_tokens_typed_in_text_are_ordinary_unless_kept(uncased):
    kept = bp.Vocab(uncased.tokens, keep_special_tokens=True)
    text = "a[MASK]b [sep]"
    assert uncased.decode(bp.tokenize(uncased, text)) == "a [ mask ] b [ sep ]"
    assert kept.decode(bp.tokenize(kept, text)) == "a [MASK] b [ sep ]"


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"lower_case": True, "strip_accents": False}, "É", ["é"]),
        ({"lower_case": False, "strip_accents": True}, "É", ["E"]),
        ({"lower_case": True, "strip_accents": False}, "İ", ["i\u0307"]),
        ({"split_cjk": False}, "北京", ["北京"]),
        ({"split_cjk": True}, "北京", ["北", "[UNK]"]),
        ({"max_chars_per_word": 2}, "ee eee", ["e", "##e", "[UNK]"]),
    ],
)
def test_options_change_normalization(options, text, expected):
    vocab = bp.Vocab(["[UNK]", "é", "E", "e", "##e", "eee", "i\u0307", "北京", "北"], **options)
    assert vocab.pieces(bp.tokenize(vocab, text)) == expected


def test_vocab_may_be_a_path_a_list_or_a_table_inside_map(tiny, tmp_path):
    tiny.save(tmp_path / "v.txt")
    entries = tf.lookup.KeyValueTensorInitializer(tiny.tokens, np.arange(len(tiny)))
    tables = [tf.lookup.StaticHashTable(entries, -1), tf.lookup.StaticVocabularyTable(entries, 1)]
    for vocab in [tmp_path / "v.txt", str(tmp_path / "v.txt"), list(tiny.tokens), *tables]:
        dataset = tf.data.Dataset.from_tensors(["Ab"]).map(lambda x, v=vocab: bp.tokenize(v, x))
        assert dataset.get_single_element().to_list() == [[5, 11]]


def test_vocabulary_changed_on_disk_is_read_again(tmp_path):
    path = tmp_path / "v.txt"
    for content, expected in [("[UNK]\na\nb\n", [1]), ("[UNK]\nb\na\n", [2])]:
        path.write_text(content)
        assert as_lists(bp.tokenize(path, "a")) == expected


@pytest.mark.parametrize("text", [3, [1.5], tf.constant([1]), None, [["a"], []]])
def test_what_is_not_text_is_refused(tiny, text):
    with pytest.raises(TypeError, match=r"^text.*pass"):
        bp.tokenize(tiny, text)


def test_swapped_arguments_are_refused(tiny):
    with pytest.raises(TypeError, match="is not a vocabulary"):
        bp.tokenize(tf.constant(["a"]), tiny)


def test_ids_that_are_handed_over_without_a_copy_outlive_later_calls():
    vocab = bp.Vocab(["[UNK]", "tea", "hot"])
    first = bp.tokenize(vocab, ["tea hot " * 50_000])
    bp.tokenize(vocab, ["hot " * 100_000])
    assert first.flat_values.numpy().tolist() == [1, 2] * 50_000


def test_offsets_of_a_large_column_are_those_of_each_text():
    """The column is tokenized in many batches, and outgrows the room that is reserved for it."""
    vocab, count = bp.Vocab(["[UNK]", "a", "!"]), 30000
    texts = ["a!a !", "", "!"] * count
    in_numpy = bp.numpy.tokenize(vocab, texts, offsets=True)
    ids, starts, ends = bp.tokenize_with_offsets(vocab, texts)
    assert as_lists(ids.row_lengths()) == [4, 0, 1] * count
    assert as_lists(ids.values) == in_numpy.ids.tolist() == [1, 2, 1, 2, 2] * count
    assert as_lists(starts.values) == in_numpy.starts.tolist() == [0, 1, 2, 4, 0] * count
    assert as_lists(ends.values) == in_numpy.ends.tolist() == [1, 2, 3, 5, 1] * count
