"""How wide rows are, `max_windows`, and one text beside a batch."""

import functools
import itertools
import random

import keras
import numpy as np
import pyarrow
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp
from tf_bertprep.ops import served

LADDER = [8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024]
RUNS = {
    "kernels": bp.bert_preprocess,
    "portable": functools.partial(bp.bert_preprocess, portable=True),
    "numpy": bp.numpy.bert_preprocess,
}
EXTRAS = ["offsets", "word_ids", "sequence_ids", "truncated"]


@pytest.fixture(params=RUNS)
def run(request, untraced):
    return RUNS[request.param]


def text_of(length):
    return "a " * (length - 2)


def width_of(rows):
    return rows["input_mask"].shape[-1]


def test_a_batch_takes_the_first_bucket_that_holds_it_and_never_passes_the_length(run, tiny):
    for longest in (2, 8, 9, 24, 25, 33, 97, 512, 513, 769, 2000):
        texts = ["", text_of(longest)]
        rows = run(tiny, texts, max_seq_length=1000, padding="bucket")
        expected = min(1000, next((each for each in LADDER if each >= longest), 1000))
        full = as_lists(bp.numpy.bert_preprocess(tiny, texts, max_seq_length=1000))
        assert as_lists(rows) == {k: [row[:expected] for row in v] for k, v in full.items()}
    assert width_of(run(tiny, ["a"], max_seq_length=5, padding="bucket")) == 5
    assert width_of(run(tiny, [text_of(17)], padding="bucket", pad_to_multiple_of=16)) == 32
    assert run(tiny, np.array([], object), padding="bucket")["input_mask"].shape == (0, 8)


@pytest.mark.parametrize("api", [bp, bp.numpy], ids=["tf", "numpy"])
def test_masked_rows_take_buckets_only_when_asked(api, of_model):
    masked = functools.partial(api.bert_pretrain_preprocess, of_model, [text_of(25)], seed=1)
    rows = masked(padding="bucket", layout="huggingface")
    assert rows["labels"].shape == rows["input_ids"].shape == (1, 32)
    assert width_of(masked()) == 128


def test_the_default_is_buckets_where_the_length_is_the_models(run, tiny, of_model):
    assert [width_of(run(of_model, [text_of(n)])) for n in (3, 50, 97, 200)] == [8, 64, 100, 100]
    assert width_of(run(of_model, ["a"], max_seq_length=100)) == 100
    assert width_of(run(of_model, ["a"], padding="max_length")) == 100
    assert width_of(run(tiny, ["a"])) == 128
    assert width_of(run(of_model, "a")) == (8 if run is RUNS["numpy"] else 100)


def test_lone_texts_can_be_batched_after_the_layer(of_model):
    layer = bp.layers.BertPreprocessor(of_model, portable=False)
    texts = tf.data.Dataset.from_tensor_slices(["a", text_of(20)])
    assert width_of(next(iter(texts.map(layer).batch(2)))) == 100
    assert width_of(next(iter(texts.batch(2).map(layer)))) == 24
    assert width_of(layer(keras.Input((), dtype="string"))) is None
    assert width_of(layer(keras.KerasTensor((), "string"))) == 100


def test_a_layer_keeps_its_widths_in_its_config(of_model):
    def widths(config):
        layer = bp.layers.BertPreprocessor.from_config(config)
        return layer.max_seq_length, width_of(layer(["a"])), width_of(layer("a"))

    layer = bp.layers.BertPreprocessor(of_model, portable=False)
    config = layer.get_config()
    assert widths(config) == (100, 8, 100)
    earlier = config | {"tf_bertprep_format": 3, "max_seq_length": 100}
    del earlier["padding"]
    assert widths(earlier) == (100, 100, 100)
    layer.sequence_length = 50
    assert widths(layer.get_config()) == (50, 50, 50)


@pytest.mark.parametrize(
    "options",
    [{}, {"trim": "only_first", "prefix": "e "}, {"max_query_length": 2}],
    ids=["plain", "prefix", "cut"],
)
def test_max_windows_keeps_the_first_windows_and_says_what_was_lost(run, tiny, options):
    rng = random.Random(1)
    long = [" ".join(rng.choices("abcd", k=size)) for size in [*range(30), 3000]]
    short = [" ".join(rng.choices("abcd", k=rng.randrange(4))) for _ in long]
    pair = (long, short) if "trim" in options else (short, long)
    options = options | {"max_seq_length": 12, "stride": 2, "extras": EXTRAS}
    whole = bp.numpy.bert_preprocess(tiny, pair, **options)
    examples = whole["example_index"]
    for most in (1, 3):
        is_kept = np.arange(len(examples)) - np.searchsorted(examples, examples) < most
        expected = whole | {
            "truncated": whole["truncated"] | (np.bincount(examples) > most)[examples]
        }
        rows = run(tiny, pair, max_windows=most, **options)
        assert as_lists(rows) == {key: each[is_kept].tolist() for key, each in expected.items()}


def test_a_span_that_the_last_kept_window_cuts_is_no_answer(run, tiny):
    contexts, spans = ["a b c d e"] * 2, [[2, 7], [4, 9]]
    options = {"max_seq_length": 7, "stride": 2, "max_windows": 2, "label_type": "span"}
    _, positions = run(tiny, ("a", contexts), spans, **options)
    assert np.array(positions).tolist() == [[0, 0], [3, 5], [0, 0], [0, 0]]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("trim", ["only_first", "only_second"])
def test_a_signature_cuts_only_the_texts_that_would_be_refused(untraced, tiny, trim, count):
    options = {"max_seq_length": 12, "trim": trim, "extras": EXTRAS, "prefix": "e "}
    sizes = list(itertools.product([0, 2, 4, 9, 40], repeat=count))
    texts = tuple(["a " * size for size in column] for column in zip(*sizes, strict=True))
    with served.tracing(served.Signature()):
        rows = as_lists(bp.bert_preprocess(tiny, texts, **options))
        assert as_lists(bp.bert_preprocess(tiny, texts, portable=True, **options)) == rows
    for row, example in enumerate(zip(*texts, strict=True)):
        try:
            expected = as_lists(bp.numpy.bert_preprocess(tiny, example, **options))
        except ValueError:
            expected = {"truncated": 1}
        assert {key: rows[key][row] for key in expected} == expected


def test_max_windows_needs_a_stride(tiny):
    with pytest.raises(ValueError, match="give a stride too"):
        bp.bert_preprocess(tiny, ["a"], max_windows=2)
    with pytest.raises(ValueError, match="max_windows=0 is out of range"):
        bp.bert_preprocess(tiny, ["a"], stride=1, max_windows=0)


def test_a_batch_of_one_is_repeated_beside_a_longer_one(run, tiny):
    one, many = ["a b"], ["c", "d e", ""]
    run = functools.partial(run, tiny, max_seq_length=8)
    assert as_lists(run((one, many))) == as_lists(run((one * 3, many)))
    assert as_lists(run((many, [one]))) == as_lists(run((many, one * 3)))
    words = functools.partial(run, is_split_into_words=True, extras=["word_ids"])
    one, many = [["a", "b"]], [["c"], ["d", "e"], []]
    assert as_lists(words((one, many))) == as_lists(words((one * 3, many)))
    with pytest.raises(ValueError, match="same batch size, or one text"):
        run((["a", "b"], ["c", "d", "e"]))


def test_an_arrow_column_of_one_is_repeated(tiny):
    rows = bp.numpy.bert_preprocess(tiny, (pyarrow.array(["a"]), pyarrow.array(["b", "c"])))
    assert rows["input_word_ids"][:, :5].tolist() == [[2, 5, 3, 6, 3], [2, 5, 3, 7, 3]]


@pytest.mark.parametrize("are_words", [False, True])
def test_a_graph_repeats_whichever_batch_turns_out_to_be_one(tiny, are_words):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)] * 2)
    def ids(*pair):
        texts = tuple(map(tf.strings.split, pair)) if are_words else pair
        rows = bp.bert_preprocess(tiny, texts, max_seq_length=5, is_split_into_words=are_words)
        return rows["input_word_ids"]

    assert ids(["a"], ["b", "c"]).numpy().tolist() == [[2, 5, 3, 6, 3], [2, 5, 3, 7, 3]]
    assert ids(["b", "c"], ["a"]).numpy().tolist() == [[2, 6, 3, 5, 3], [2, 7, 3, 5, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="same batch size"):
        ids(["a", "b"], ["c", "d", "e"])
