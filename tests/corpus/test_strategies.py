"""What an example is."""

import random

import corpora
import google_bert
import numpy as np
import pytest
from corpora import SEP

import tf_bertprep as bp

A, B, C = [[5, 6], [7, 8, 9], [10]], [[11], [*range(12, 26)], [26]], [[27, 28]]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("full_sentences", "5 6 7 8 9 10|11|12 13 14 15 16 17|18 19 20 21 22 23|24 25 26 3 27 28"),
        ("doc_sentences", "5 6 7 8 9 10|11|12 13 14 15 16 17|18 19 20 21 22 23|24 25 26|27 28"),
        ("blocks", "5 6 7 8 9 10|11 12 13 14 15 16|17 18 19 20 21 22|23 24 25 26 27 28"),
        ("lines", "5 6|7 8 9|10|11|12 13 14 15 16 17|26|27 28"),
    ],
)
@pytest.mark.filterwarnings("ignore:The strategy lines drops")
def test_examples_in_order(tmp_path, strategy, expected):
    path = corpora.write(tmp_path / "c.txt", [A, B, C])
    rows = corpora.unmasked_rows(path, strategy=strategy, max_seq_length=8, shuffle=False)
    assert "|".join(" ".join(map(str, row)) for row in rows) == expected


@pytest.mark.parametrize("length", [3, 16])
@pytest.mark.parametrize("strategy", ["full_sentences", "doc_sentences", "blocks"])
def test_every_token_is_used_once_a_pass(tmp_path, strategy, length):
    documents = corpora.numbered([1, 7, 30, 2] * 5, longest=40)
    path = corpora.write(tmp_path / "c.txt", documents)
    rows = corpora.unmasked_rows(path, strategy=strategy, max_seq_length=length, epochs=2)
    assert sorted(corpora.text_ids(rows)) == sorted(2 * corpora.flat(corpora.flat(documents)))
    assert all(row and SEP not in (row[0], row[-1]) for row in rows)


def test_lines_are_masked_as_bert_pretrain_preprocess_masks_them(small):
    options = {"seed": 3, "whole_word": True, "layout": "huggingface", "max_seq_length": 16}
    dataset = corpora.dataset(small, strategy="lines", shuffle=False, first_epoch=2, **options)
    lines = list(filter(None, small.read_text().split("\n")))
    expected = bp.numpy.bert_pretrain_preprocess(corpora.vocab(), lines, epoch=2, **options)
    np.testing.assert_equal(corpora.gathered(dataset), expected)


def pairs(corpus, **options):
    data = corpora.gathered(
        corpora.dataset(corpus, strategy="next_sentence", mask_rate=0, **options)
    )
    types, labels = data["input_type_ids"], data["next_sentence_labels"]
    for row, row_types, label in zip(corpora.rows([data]), types, labels, strict=True):
        first, second = row[: row.index(SEP)], row[row.index(SEP) + 1 :]
        assert first
        assert row_types.sum() == len(second) + 1 > 1
        yield first, second, label


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz", ".jsonl"])
@pytest.mark.parametrize("counts", [[20] * 400, [7990, 10], [10, 7990]], ids=["even", "1st", "2nd"])
def test_label_is_one_exactly_when_the_partner_is_from_another_document(tmp_path, suffix, counts):
    documents = corpora.numbered(counts)
    owner = {id_: i for i, document in enumerate(documents) for id_ in corpora.flat(document)}
    path = corpora.write(tmp_path / f"c{suffix}", documents, corpora.LARGE)
    found = list(
        pairs(path, short_seq_rate=0, documents=None if "json" in suffix else "blank_line")
    )
    assert all(label == (owner[a[0]] != owner[b[0]]) for a, b, label in found)
    assert 0.45 < np.mean([label for *_, label in found]) < 0.65


def test_unused_sentences_are_put_back(tmp_path):
    documents = corpora.numbered([50] * 10, longest=1)  # So that nothing is ever cut.
    found = pairs(corpora.write(tmp_path / "c.txt", documents))
    used = corpora.flat(a if label else a + b for a, b, label in found)
    assert sorted(used) == corpora.flat(corpora.flat(documents))


def test_longer_side_is_cut_from_front_and_back(tmp_path):
    documents = [[[*range(5, 117)]], [[200]]]
    found = pairs(corpora.write(tmp_path / "c.txt", documents), epochs=200)
    cut_in_front = [a[0] - 5 for a, b, _ in found if b == [200] and len(a) == 12]
    assert len(cut_in_front) == 200
    # A hundred tosses of a coin.
    assert np.mean(cut_in_front) == pytest.approx(50, abs=1.5)
    assert np.std(cut_in_front) == pytest.approx(5, abs=1)


@pytest.mark.parametrize("short_seq_rate", [0.1, 1.0])
def test_pairs_have_the_statistics_of_googles_script(tmp_path, uncased, corpus, short_seq_rate):
    lines = list(filter(None, corpus("english")))[::20]
    documents = [lines[i : i + 12] for i in range(0, len(lines), 12)]
    (tmp_path / "c.txt").write_text("\n\n".join(map("\n".join, documents)))
    epochs = 12
    dataset = bp.pretraining_dataset(
        tmp_path / "c.txt",
        uncased,
        strategy="next_sentence",
        short_seq_rate=short_seq_rate,
        epochs=epochs,
        seed=0,
    )
    data = corpora.gathered(dataset)
    ours = np.stack(
        [data["next_sentence_labels"], data["input_mask"].sum(1), data["input_type_ids"].sum(1)]
    )

    tokens = [[uncased.pieces(ids) for ids in bp.numpy.tokenize(uncased, d)] for d in documents]
    rng, make = random.Random(0), google_bert.pair_maker()
    theirs = np.transpose(
        [
            (each.is_random_next, len(each.tokens), sum(each.segment_ids))
            for index in epochs * list(range(len(tokens)))
            for each in make(tokens, index, 128, short_seq_rate, 0.15, 0, ["a"], rng)
        ]
    )
    assert ours.shape[1] == pytest.approx(theirs.shape[1], rel=0.02)
    # The label, the length and the second segment's length: no share of them differs by much.
    for our_values, their_values in zip(ours, theirs, strict=True):
        shares = [
            np.bincount(v, minlength=129).cumsum() / len(v) for v in (our_values, their_values)
        ]
        np.testing.assert_allclose(*shares, atol=0.025)


@pytest.mark.parametrize(
    ("layout", "key", "dtype"),
    [
        ("tf", "next_sentence_labels", "int32"),
        ("google", "next_sentence_labels", "int64"),
        ("keras_hub", "next_sentence_labels", "int32"),
        ("huggingface", "next_sentence_label", "int64"),
    ],
)
def test_label_in_each_layout(small, layout, key, dtype):
    options = {"strategy": "next_sentence", "batch_size": 8, "drop_remainder": True}
    spec = corpora.tf_dataset(small, layout=layout, **options).element_spec
    label = (spec[0] if layout == "keras_hub" else spec)[key]
    assert (label.shape, label.dtype) == ([8], dtype)


def test_lines_that_are_paragraphs_are_warned_of(tmp_path):
    paragraphs = "w5 w6 w7. " * 9 + "\n" + "w8 w9. " * 9 + "\n\n"
    (tmp_path / "c.txt").write_text(paragraphs * 100 + "w5\nw6\n\n" * 20)
    with pytest.warns(UserWarning, match=r"9\d% .*split_sentences"):
        corpora.dataset(tmp_path, strategy="next_sentence")
    labels = [label for *_, label in pairs(tmp_path, split_sentences=True)]
    assert np.mean(labels) < 0.7
