"""Rows of BPE and Unigram models, beside those of AutoTokenizer."""

import functools
import json
import random
import re

import numpy as np
import pytest
import transformers
from hub_models import BPE_AND_UNIGRAM, MODERN_BERT, ROBERTA

import tf_bertprep as bp

pytestmark = pytest.mark.parametrize("model", BPE_AND_UNIGRAM)
our = functools.cache(bp.Vocab.load)
their = functools.cache(transformers.AutoTokenizer.from_pretrained)
EXTRAS = ["offsets", "word_ids", "sequence_ids"]


@pytest.fixture(scope="module")
def texts(corpus):
    lines = [*corpus("english")[::300], *corpus("multilingual")[::40]]
    # transformers' offsets are wrong after a character that Unigram's normalizer deletes.
    plain = [line for line in lines if line.isprintable() and line.strip()]
    return [*plain, "  Two  spaces,\nand a break. ", "Zoë’s café 😀.", " ".join(plain)[:30_000]]


def rows_of(model, *texts, **options):
    rows = bp.numpy.bert_preprocess(
        our(model), texts, layout="huggingface", extras=EXTRAS, **options
    )
    return {name: values.tolist() for name, values in rows.items()}


def as_ours(encoded):
    def numbers(rows):
        return [[-1 if each is None else each for each in row] for row in rows]

    rows = {key: encoded[key] for key in encoded if key != "overflow_to_sample_mapping"}
    if "overflow_to_sample_mapping" in encoded:
        rows["example_index"] = encoded["overflow_to_sample_mapping"]
    return rows | {
        "offsets": [list(map(list, each.offsets)) for each in encoded.encodings],
        "word_ids": numbers(each.word_ids for each in encoded.encodings),
        "sequence_ids": numbers(each.sequence_ids for each in encoded.encodings),
    }


@pytest.mark.parametrize("length", [32, 33])
def test_texts_and_pairs(model, texts, length):
    for segments in ([texts], [texts, texts[::-1]]):
        encoded = their(model)(*segments, max_length=length, truncation=True, padding="max_length")
        assert rows_of(model, *segments, max_seq_length=length) == as_ours(encoded)


@pytest.mark.parametrize("trim", ["only_first", "only_second"])
def test_windows(model, texts, trim):
    segments = [texts, ["Où est-il ?"] * len(texts)][:: 1 if trim == "only_first" else -1]
    options = {"max_length": 40, "padding": "max_length", "return_overflowing_tokens": True}
    encoded = their(model)(*segments, truncation=trim, stride=5, **options)
    assert rows_of(model, *segments, max_seq_length=40, trim=trim, stride=5) == as_ours(encoded)


@pytest.mark.parametrize("prefix", ["query: ", "Instruct: find it\nQuery:", "Résumé\n"])
def test_a_prefix_gives_the_ids_of_the_joined_text(model, texts, prefix):
    joined = [prefix + text for text in texts]
    encoded = their(model)(joined, max_length=48, truncation=True, padding="max_length")
    rows = rows_of(model, texts, max_seq_length=48, prefix=prefix)
    assert rows["input_ids"] == encoded["input_ids"]
    shifted = np.maximum(0, np.array(as_ours(encoded)["offsets"]) - len(prefix))
    assert rows["offsets"] == shifted.tolist()


def test_each_window_has_the_prefix_and_no_space_of_its_own(model):
    rows = rows_of(
        model, ["海 one two three four five"], prefix="query: ", max_seq_length=9, stride=0
    )
    alone = their(model)("query:")["input_ids"][:-1]
    whole = their(model)("query: 海 one two three four five")["input_ids"]
    assert len(rows["input_ids"]) > 1
    assert {tuple(row[: len(alone)]) for row in rows["input_ids"]} == {tuple(alone)}
    of_text = np.array(rows["input_ids"])[np.array(rows["sequence_ids"]) == 0]
    assert of_text.tolist() == whole[len(alone) : -1]
    assert rows["word_ids"][0][: len(alone) + 1] == [-1] * len(alone) + [0]


def test_split_words_and_their_labels(model, texts):
    rng, words = random.Random(0), [text.split() for text in texts]
    tags = [[rng.randrange(9) for _ in each] for each in words]
    space = " " if model in (ROBERTA, MODERN_BERT) else ""
    spaced = [[space + word for word in each] for each in words]
    options = {"max_length": 40, "truncation": True, "padding": "max_length"}
    encoded = as_ours(their(model)(spaced, is_split_into_words=True, **options))
    options = {"is_split_into_words": True, "label_type": "word", "layout": "huggingface"}
    rows, labels, _ = bp.numpy.bert_preprocess(
        our(model), words, tags, max_seq_length=40, **options
    )
    assert rows["input_ids"].tolist() == encoded["input_ids"]
    assert labels.tolist() == [
        [own[w] if w >= 0 and w != row[i - 1] else -100 for i, w in enumerate(row)]
        for own, row in zip(tags, encoded["word_ids"], strict=True)
    ]


def test_known_split_words(model, shared):
    lines = (shared / "cases/bpe_and_unigram.jsonl").read_text("utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if "words" in case and case["model"] == model]
    assert cases or "albert" in model
    for case in cases:
        rows = rows_of(model, case["words"], is_split_into_words=True, padding="longest")
        found = [rows[name][1:-1] for name in ("input_ids", "offsets", "word_ids")]
        assert found == [case[name] for name in ("ids", "offsets", "word_ids")]


def test_an_answer_comes_back_from_its_labels(model, texts):
    rng, contexts = random.Random(0), [text for text in texts if text.isascii()]
    words = [rng.choice(list(re.finditer(r"\S+", text))) for text in contexts]
    options = {"max_seq_length": 40, "stride": 16, "extras": ["offsets"], "label_type": "span"}
    spans = [word.span() for word in words]
    rows, places = bp.numpy.bert_preprocess(our(model), ("Which?", contexts), spans, **options)
    answers = bp.numpy.best_answers(rows, *(20 * np.eye(40)[places.T]))
    found = zip(contexts, answers["start"], answers["end"], strict=True)
    # ModernBERT's offsets take in the space before a word.
    assert [text[start:end].lstrip() for text, start, end in found] == [word[0] for word in words]
