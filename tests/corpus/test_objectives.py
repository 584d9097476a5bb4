"""Sentence order, packed rows, and a mask rate that follows the step."""

import itertools
import random

import corpora
import numpy as np
import pytest
import tensorflow as tf
from corpora import CLS, SEP
from helpers import assert_binomial

import tf_bertprep as bp


def packed_documents(batches):
    """Returns the ids between each [CLS] and its [SEP], by `document_ids`."""
    found, outputs = [], corpora.gathered(batches)
    for ids, numbers in zip(outputs["input_word_ids"], outputs["document_ids"], strict=True):
        for number in range(1, numbers.max() + 1):
            first, *text, last = ids[numbers == number].tolist()
            assert (first, last) == (CLS, SEP)
            found.append(text)
    return found


def test_sentence_order_swaps_half_of_all_neighbouring_spans(tmp_path, documents, all_ids):
    path = corpora.write(tmp_path / "c.txt", documents)
    outputs = corpora.gathered(
        corpora.dataset(path, strategy="sentence_order", mask_rate=0, max_seq_length=24)
    )
    place = {id_: (i, j) for i, d in enumerate(documents) for j, ids in enumerate(d) for id_ in ids}
    seen, whole_sentences = [], 0
    for row, is_swapped in zip(
        corpora.rows([outputs]), outputs["next_sentence_labels"], strict=True
    ):
        a, b = row[: row.index(SEP)], row[row.index(SEP) + 1 :]
        first, second = (b, a) if is_swapped else (a, b)
        assert first + second == list(range(first[0], second[-1] + 1))
        assert place[first[0]][0] == place[second[-1]][0]
        whole_sentences += place[first[-1]] != place[second[0]]
        seen += first + second
    count = len(outputs["next_sentence_labels"])
    assert_binomial(outputs["next_sentence_labels"].sum(), count, 0.5)
    assert whole_sentences > 0.95 * count
    assert len(set(seen)) == len(seen) > 0.995 * len(all_ids)


def test_sentence_order_needs_no_second_document_or_sentence():
    rows = corpora.unmasked_rows(np.array(["w5 w6"]), strategy="sentence_order")
    assert rows in ([[5, SEP, 6]], [[6, SEP, 5]])


def test_packed_cuts_only_long_documents_and_only_at_sentences(tmp_path):
    documents = corpora.numbered([1, 2, 3, 30] * 50)
    path = corpora.write(tmp_path / "c.txt", documents)
    parts = packed_documents(
        corpora.dataset(path, strategy="packed", max_seq_length=24, mask_rate=0)
    )
    assert sorted(corpora.flat(parts)) == corpora.flat(corpora.flat(documents))
    assert all(corpora.flat(each) in parts for each in documents if len(each) <= 3)
    assert {part[0] for part in parts} <= {ids[0] for ids in corpora.flat(documents)}


@pytest.mark.parametrize("length", [512, 2048])
def test_packed_keeps_every_token_once_and_hardly_pads(corpus, uncased, length):
    rng, lines, texts = random.Random(0), filter(None, corpus("english")), []
    # From a sentence to several rows.
    while text := "\n".join(itertools.islice(lines, int(rng.lognormvariate(2, 1.3)) + 1)):
        texts.append(text)
    outputs = corpora.gathered(
        bp.numpy.pretraining_dataset(
            np.array(texts, object),
            uncased,
            strategy="packed",
            max_seq_length=length,
            mask_rate=0,
            seed=0,
        )
    )
    assert 1 - outputs["input_mask"].mean() < 0.02
    counts = np.bincount(outputs["input_word_ids"].ravel(), minlength=len(uncased))
    counts[[uncased.pad_id, uncased.cls_id, uncased.sep_id]] = 0
    expected = np.bincount(bp.numpy.tokenize(uncased, texts).ids, minlength=len(uncased))
    np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize("api", [bp, bp.numpy])
def test_packed_numbers_documents_and_positions(api):
    options = {"strategy": "packed", "max_seq_length": 9, "shuffle": False, "mask_rate": 0}
    texts = np.array(["w5 w6", "w7"])
    (batch,) = corpora.dataset(texts, api, first_position=2, layout="google", **options)
    rows = {k: np.asarray(v)[0].tolist() for k, v in batch.items() if "masked" not in k}
    assert rows == {
        "input_ids": [CLS, 5, 6, SEP, CLS, 7, SEP, 0, 0],
        "input_mask": [1] * 7 + [0, 0],
        "segment_ids": [0] * 9,
        "position_ids": [2, 3, 4, 5, 2, 3, 4, 0, 0],
        "document_ids": [1, 1, 1, 1, 2, 2, 2, 0, 0],
    }


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "sentence_order"},
        {"strategy": "packed", "span_lengths": [1, 2]},
        {"strategy": "packed", "layout": "huggingface_flat"},
        {"span_lengths": [1, 2], "whole_word": True},
        {"mask_rate": lambda step: 0.5 / (1 + step), "max_predictions": 8},
    ],
)
def test_tf_data_gives_numpys_batches(small, options):
    ours, theirs = (corpora.dataset(small, api, batch_size=16, **options) for api in (bp, bp.numpy))
    for batch, other in zip(ours, theirs, strict=True):
        assert batch.keys() == other.keys()
        for name, values in batch.items():
            np.testing.assert_array_equal(values, other[name], strict=np.ndim(values) > 0)


@pytest.mark.parametrize("is_mixture", [False, True])
def test_mask_rate_follows_the_step_and_resumes(small, is_mixture):
    def make(**options):
        corpus = [(small, 1), (np.array(["w9 " * 180]), 2)] if is_mixture else small
        return corpora.dataset(
            corpus,
            strategy="blocks",
            max_seq_length=20,
            batch_size=3,
            epochs=None,
            layout="huggingface",
            mask_rate=lambda step: (10 - step % 10) / 20,
            **options,
        )

    dataset = make()
    batches = list(itertools.islice(dataset, 40))
    for step, batch in enumerate(batches):
        counts = (batch["labels"] != -100).sum(1)[batch["attention_mask"].all(1)]
        assert set(counts) == {10 - step % 10}
    corpora.assert_same_batches(itertools.islice(make(start_step=33), 7), batches[33:])
    restored = make()
    restored.load_state_dict(dataset.state_dict())
    corpora.assert_same_batches(
        itertools.islice(restored, 3), itertools.islice(make(start_step=40), 3)
    )


@pytest.mark.parametrize("api", [bp, bp.numpy])
def test_a_variable_rate_is_read_anew(small, api):
    rate = tf.Variable(0.0)
    dataset = corpora.dataset(small, api, mask_rate=rate, layout="huggingface")
    assert np.max(corpora.gathered(dataset)["labels"]) == -100
    rate.assign(0.5)
    assert np.mean(corpora.gathered(dataset)["labels"] > 0) > 0.3


def test_a_schedule_that_starts_again_warns(small):
    dataset = corpora.dataset(small, mask_rate=lambda step: 0.1, max_predictions=2)
    list(dataset)
    with pytest.warns(UserWarning, match="from its first step again"):
        list(dataset)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "packed", "layout": "keras_hub"}, "keeps packed documents apart"),
        ({"layout": "huggingface_flat"}, "strategy='packed'"),
        ({"strategy": "packed", "layout": "huggingface_flat", "batch_size": None}, "a batch_size"),
        ({"first_position": 2}, "strategy='packed'"),
        ({"mask_rate": lambda step: 0.1}, "pass max_predictions"),
        ({"mask_rate": lambda step: 2, "max_predictions": 2}, r"mask_rate\(0\)=2"),
    ],
)
def test_bad_options_are_refused_at_the_call(small, options, message):
    with pytest.raises(ValueError, match=message):
        corpora.dataset(small, **options)
