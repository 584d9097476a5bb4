"""Where sentences are cut, and what is refused where they are not."""

import corpora
import numpy as np
import pytest

import tf_bertprep as bp

TEXTS = ["Tea is hot. Crabs are not.", "The tide went out. It came back."]


def lines(corpus, vocab, **options):
    options |= {"strategy": "lines", "shuffle": False, "mask_rate": 0}
    return corpora.rows(bp.numpy.pretraining_dataset(corpus, vocab, **options))


@pytest.mark.parametrize(("token", "text"), [("Ft. Worth", "FT. Worth"), ("好。走", "好。走")])
def test_no_sentence_ends_inside_an_added_token(uncased, token, text):
    vocab, sentences = uncased.extend([token]), [f"We met in {text} once.", "Tea was hot."]
    rows = lines(np.array([" ".join(sentences)]), vocab, split_sentences=True)
    assert rows == bp.numpy.tokenize(vocab, sentences).to_list()
    assert len(uncased) in rows[0]


def test_next_sentence_refuses_documents_of_one_paragraph_until_they_are_cut(tmp_path, uncased):
    (path := tmp_path / "c.txt").write_text("\n\n".join(TEXTS * 100))
    with pytest.raises(ValueError, match=r"100% of the first pairs.*split_sentences=True"):
        bp.numpy.pretraining_dataset(path, uncased, strategy="next_sentence")
    pairs = bp.numpy.pretraining_dataset(
        path, uncased, strategy="next_sentence", split_sentences=True, seed=0
    )
    assert 0.4 < corpora.gathered(pairs)["next_sentence_labels"].mean() < 0.8


@pytest.mark.parametrize("name", ["c.csv", "c.txt", None])
def test_lines_of_a_store_are_those_of_its_text_or_are_refused(tmp_path, uncased, name):
    corpus, reading = np.array(TEXTS), {"documents": "line"} if name == "c.txt" else {}
    if name:
        (corpus := tmp_path / name).write_text("\n".join(["text"] * (name == "c.csv") + TEXTS))
    bp.prepare(corpus, uncased, cut := tmp_path / "cut", format="tokens", **reading)
    with pytest.raises(ValueError, match=r"cut into sentences.*split_sentences=False"):
        lines(cut, uncased)
    sentences = lines(corpus, uncased, split_sentences=True, **reading)
    assert (lines(cut, uncased, split_sentences=True), len(sentences)) == (sentences, 4)
    whole = tmp_path / "whole"
    bp.prepare(corpus, uncased, whole, format="tokens", split_sentences=False, **reading)
    assert lines(whole, uncased) == bp.numpy.tokenize(uncased, TEXTS).to_list()
