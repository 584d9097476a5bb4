"""Masking of rows that are ids already, spans, and rates that change."""

import collections
import pickle

import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists, assert_binomial

import tf_bertprep as bp

PAD, UNK, CLS, SEP, MASK = range(5)
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
IDS = bp.Vocab.of_ids(50_000, cls_id=CLS, sep_id=SEP, mask_id=MASK, pad_id=PAD)
TEXTS = (["ab c dde a b", "", "e z aa"], ["b", "cc d", "a b c d e a b c d e"])
SPANBERT = [0.2 * 0.8**i for i in range(10)]
ALBERT = [1, 1 / 2, 1 / 3]

both_doors = pytest.mark.parametrize("api", [bp, bp.numpy], ids=["tf", "numpy"])


def random_rows(count, length):
    rows = np.random.default_rng(0).integers(5, len(IDS), (count, length))
    rows[:, 0], rows[:, -1] = CLS, SEP
    return rows


def masked(rows, vocab=IDS, **options):
    return bp.numpy.mask(vocab, rows, **{"layout": "huggingface", "seed": 0} | options)


def spans_of(labels):
    edges = np.flatnonzero(np.diff(labels != -100, prepend=False, append=False))
    return list(zip(edges[::2], edges[1::2], strict=True))


@both_doors
@pytest.mark.parametrize("layout", ["tf", "google", "keras_hub", "huggingface"])
@pytest.mark.parametrize("masking", [{}, {"whole_word": True}, {"span_lengths": ALBERT}])
def test_masks_are_those_of_the_same_text(api, tiny, layout, masking):
    shape, masking = {"max_seq_length": 14, "layout": layout}, masking | {"seed": 3, "epoch": 2}
    expected = bp.bert_pretrain_preprocess(tiny, TEXTS, mask_rate=0.4, **shape, **masking)
    inputs = api.bert_preprocess(tiny, TEXTS, **shape)
    assert as_lists(api.mask(tiny, inputs, mask_rate=0.4, **masking)) == as_lists(expected)

    padded = bp.numpy.bert_preprocess(tiny, TEXTS, max_seq_length=14)["input_word_ids"]
    lists = [row[row != PAD].tolist() for row in padded]
    for rows in (padded, lists, tf.ragged.constant(lists)):
        assert as_lists(api.mask(tiny, rows, mask_rate=0.4, **shape, **masking)) == as_lists(
            expected
        )


def test_rows_of_unknown_width_are_masked_in_a_graph(tiny):
    rows = tf.ragged.constant([[CLS, 5, 6, 7, 8, 9, SEP], [CLS, 5, SEP]])
    dataset = tf.data.Dataset.from_tensors(rows).map(lambda each: bp.mask(tiny, each, seed=1))
    assert as_lists(next(iter(dataset))) == as_lists(bp.numpy.mask(tiny, rows.to_list(), seed=1))


@both_doors
def test_left_padding_and_other_keys_stay(api, tiny):
    rows = {"input_ids": [[PAD, PAD, CLS, 5, SEP]], "attention_mask": [[0, 0, 1, 1, 1]], "id": [7]}
    result = as_lists(api.mask(tiny, rows, mask_token_rate=1, random_token_rate=0))
    assert result == rows | {
        "input_ids": [[0, 0, CLS, MASK, SEP]],
        "labels": [[-100] * 3 + [5, -100]],
    }


@both_doors
def test_word_ids_define_the_words(api):
    vocab = bp.Vocab([*SPECIAL, *"海边螃蟹沙滩散步"])
    rows = {
        "input_ids": [[CLS, *range(5, 13), SEP]],
        "word_ids": [[-1, 0, 0, 1, 1, 2, 2, 3, 3, -1]],
    }
    chosen = {
        tuple(
            np.flatnonzero(
                np.asarray(api.mask(vocab, rows, whole_word=True, seed=seed)["labels"]) > 0
            )
        )
        for seed in range(40)
    }
    assert chosen == {(1, 2), (3, 4), (5, 6), (7, 8)}


@both_doors
@pytest.mark.parametrize("spans", [None, ALBERT])
def test_a_word_past_the_rows_share_is_masked_if_it_fits(api, spans):
    vocab = bp.Vocab([*SPECIAL, "un", "##watch", "##able"])

    def labels(**options):
        outputs = api.bert_pretrain_preprocess(
            vocab, "Unwatchable", whole_word=True, span_lengths=spans, **options
        )
        return as_lists(outputs["masked_lm_ids"])

    assert labels(max_predictions=3) == [5, 6, 7]
    assert labels(max_predictions=2) == [0, 0]


@pytest.mark.parametrize("weights", [SPANBERT, ALBERT, [0, 0, 1]])
def test_span_lengths_follow_their_weights(weights):
    # Only the last span of a row is cut, so rows are long.
    labels = masked(random_rows(4, 200_000), span_lengths=weights)["labels"]
    assert (labels != -100).sum(1).tolist() == [30_000] * 4
    counts = collections.Counter(end - begin for row in labels for begin, end in spans_of(row))
    assert max(counts) == len(weights)
    for length, weight in enumerate(weights, 1):
        if weight in (0, sum(weights)):
            assert abs(counts[length] - weight * counts.total()) <= len(labels)
        else:
            assert_binomial(counts[length], counts.total(), weight / sum(weights))


def test_spans_begin_anywhere_and_are_replaced_as_one():
    rows = random_rows(3000, 128)
    outputs = masked(rows, span_lengths=SPANBERT)
    assert (outputs["labels"] != -100).sum(1).tolist() == [19] * len(rows)
    thirds = (outputs["labels"][:, 13:115] != -100).reshape(len(rows), 3, -1).mean((0, 2))
    np.testing.assert_allclose(thirds, thirds.mean(), rtol=0.06)
    kinds = collections.Counter()
    for row, ids, labels in zip(rows, outputs["input_ids"], outputs["labels"], strict=True):
        kind = np.select([ids == MASK, ids == row], ["mask", "kept"], "random")
        kinds.update("+".join(set(kind[begin:end])) for begin, end in spans_of(labels))
    assert kinds.total() - kinds["mask"] - kinds["random"] - kinds["kept"] <= 2  # By chance.
    for kind, share in {"mask": 0.8, "random": 0.1, "kept": 0.1}.items():
        assert_binomial(kinds[kind], kinds.total(), share)


def test_spans_of_words_hold_whole_words_and_cross_no_special_token(tiny):
    row = [CLS, *([5, 10, 6, 11] * 5 + [SEP]) * 6]
    labels = np.concatenate(
        [
            masked([row], tiny, whole_word=True, span_lengths=[0, 0, 1], seed=i)["labels"]
            for i in range(200)
        ]
    )
    spans = [(row[begin], end - begin) for each in labels for begin, end in spans_of(each)]
    assert set(spans) == {(5, 6), (6, 6)}
    assert not (labels == SEP).any()


@pytest.mark.parametrize("rate", [0.5, 0.9, 1])
def test_crowded_spans_keep_the_count(rate):
    labels = masked(random_rows(200, 40), span_lengths=SPANBERT, mask_rate=rate)["labels"]
    assert set((labels != -100).sum(1)) == {min(38, round(40 * rate))}


@pytest.mark.parametrize("layout", ["tf", "huggingface"])
def test_a_tensor_rate_changes_without_a_new_trace(tiny, layout):
    options = {"max_seq_length": 16, "layout": layout, "seed": 1}
    options |= {"max_predictions": 8} if layout == "tf" else {}
    rate = tf.Variable(0.0)
    run = tf.function(lambda: bp.bert_pretrain_preprocess(tiny, TEXTS, mask_rate=rate, **options))
    for value in (0.5, 0.15, 0):
        rate.assign(value)
        expected = bp.numpy.bert_pretrain_preprocess(tiny, TEXTS, mask_rate=value, **options)
        assert as_lists(run()) == as_lists(expected)
    rate.assign(1.5)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"mask_rate=1\.5"):
        run()


@both_doors
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[CLS, 50_000, SEP]], {}, "the id 50000 is not in this vocabulary"),
        ([[CLS, -7, SEP]], {}, "the id -7 is not in"),
        ([[CLS, 2**32 + 5, SEP]], {}, "is not in this vocabulary"),
        ([[CLS, 5, SEP]], {"max_seq_length": 2}, "past max_seq_length=2"),
        ([[CLS, 5, SEP]], {"whole_word": True}, "give word_ids"),
        ([[CLS, 5, SEP]], {"span_lengths": [0, 0]}, "at least one of them above 0"),
        ([[CLS, 5, SEP]], {"span_lengths": [1, -1]}, "from 0 up"),
        ([[CLS, 5, SEP]], {"span_lengths": 3}, "no list of numbers"),
        ([[CLS, 5, SEP]], {"span_lengths": [1] * 1025}, "the limit is 1024"),
        (
            [[CLS, 5, SEP]],
            {"mask_rate": lambda step: 0.1, "max_predictions": 1},
            "only a dataset has steps",
        ),
        ([[CLS, 5, SEP]], {"mask_rate": tf.constant(0.1)}, "pass max_predictions"),
        ([[CLS, 5, SEP]], {"layout": "huggingface_flat"}, "strategy='packed'"),
        (["some text"], {}, "use bert_pretrain_preprocess"),
        ([[0.5]], {}, "pass a row of integers"),
        ({"ids": [[5]]}, {}, "put the ids under"),
        ({"input_ids": [[5, 6, 7]], "attention_mask": [[1, 0, 1]]}, {}, "0 between its tokens"),
        ({"input_ids": [[5, 6, 7]], "attention_mask": [[1, 1]]}, {}, "shape"),
        ({"input_ids": [[5, 6, 7]], "token_type_ids": [[0, 0]]}, {}, "shape"),
        ({"input_ids": [[5]], "labels": [[5]]}, {}, "also an output"),
    ],
)
def test_bad_rows_and_options_are_refused(api, rows, options, message):
    with pytest.raises((ValueError, TypeError, tf.errors.InvalidArgumentError), match=message):
        api.mask(IDS, rows, **options)


def test_vocabulary_of_ids_masks_with_its_own_special_ids(tmp_path):
    roberta = bp.Vocab.of_ids(9, cls_id=0, pad_id=1, sep_id=2, unk_id=3, mask_id=8)
    roberta.save(tmp_path)
    assert bp.Vocab.load(tmp_path) == pickle.loads(pickle.dumps(roberta)) == roberta
    rows = [[0, 4, 3, 5, 2, 2, 6, 2, 1]] * 200
    outputs = bp.numpy.mask(
        roberta, rows, mask_rate=1, mask_token_rate=0.5, random_token_rate=0.5, layout="huggingface"
    )
    assert (outputs["labels"] == [-100, 4, -100, 5, -100, -100, 6, -100, -100]).all()
    assert set(outputs["input_ids"][:, 1]) == {4, 5, 6, 7, 8}
    assert outputs["attention_mask"][0].tolist() == [1] * 8 + [0]


def test_vocabulary_of_ids_refuses_text(tmp_path):
    calls = [
        lambda: bp.tokenize(IDS, "a"),
        lambda: bp.tokenize(IDS, "a", portable=True),
        lambda: bp.numpy.tokenize(IDS, "a"),
        lambda: bp.bert_preprocess(IDS, "a"),
        lambda: bp.numpy.bert_pretrain_preprocess(IDS, "a"),
        lambda: bp.numpy.pretraining_dataset(np.array(["a"]), IDS),
        lambda: bp.BertTokenizer(IDS),
        lambda: bp.export(IDS, tmp_path / "model"),
    ]
    for call in calls:
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="of_ids"):
            call()
    with pytest.raises(ValueError, match="mask_id=9"):
        bp.Vocab.of_ids(9, cls_id=0, sep_id=1, mask_id=9, pad_id=3)


@pytest.mark.parametrize("length", [5, 31, 32, 33, 64, 100])
def test_special_tokens_anywhere_in_the_vocabulary_are_neither_masked_nor_drawn(length):
    tokens = [f"w{i}" for i in range(40)]
    special = {0: "[PAD]", 3: "[UNK]", 9: "[CLS]", 30: "[SEP]", 38: "[MASK]"}
    vocab = [special.get(i, token) for i, token in enumerate(tokens)]
    rows = np.random.default_rng(length).integers(1, 40, (200, length))
    options = {"mask_rate": 1, "mask_token_rate": 0, "random_token_rate": 1, "seed": 1}
    masked = bp.numpy.mask(vocab, rows, layout="huggingface", **options)
    is_ordinary = ~np.isin(rows, list(special))
    np.testing.assert_array_equal(masked["labels"], np.where(is_ordinary, rows, -100))
    assert set(masked["input_ids"][is_ordinary]) == set(range(40)) - set(special)
