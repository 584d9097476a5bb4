"""Labels of words and spans are those that transformers' word ids and offsets give."""

import random
import re

import pytest
import transformers

import tf_bertprep as bp

MODELS = ["dslim/bert-base-NER", "distilbert/distilbert-base-uncased"]


@pytest.fixture(scope="module")
def texts(corpus):
    lines = [*corpus("english")[::150], *corpus("multilingual")[::30]]
    return [line for line in lines if line.strip()]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("stride", [None, 0, 5])
def test_word_labels(texts, model, stride):
    rng, words = random.Random(0), [text.split(" ") for text in texts]
    tags = [[rng.randrange(9) for _ in each] for each in words]
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    expected = []
    for own_tags, whole in zip(
        tags, tokenizer(words, is_split_into_words=True).encodings, strict=True
    ):
        ids = whole.word_ids
        labels = [
            own_tags[ids[i]] if ids[i] != ids[i - 1] else -100 for i in range(1, len(ids) - 1)
        ]
        starts = [0] if stride is None else range(0, max(1, len(labels) - stride), 22 - stride)
        expected += [([-100, *labels[i : i + 22]] + [-100] * 23)[:24] for i in starts]
    options = {"max_seq_length": 24, "stride": stride, "layout": "huggingface"}
    _, labels, weights = bp.numpy.bert_preprocess(
        model, words, tags, is_split_into_words=True, label_type="word", **options
    )
    assert labels.tolist() == expected
    assert (weights == (labels != -100)).all()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("stride", [None, 0, 8])
def test_answer_positions(texts, model, stride):
    rng, spans = random.Random(0), []
    for text in texts:
        runs = list(re.finditer(r"\w+", text)) or [re.search(r"\S", text)]
        chosen = runs[rng.randrange(len(runs)) :][: rng.randint(1, 4)]
        spans.append([chosen[0].start(), chosen[-1].end()])
    questions = ["Où est-il ?"] * len(texts)
    theirs = transformers.AutoTokenizer.from_pretrained(model)(
        questions,
        texts,
        max_length=40,
        truncation="only_second",
        stride=stride or 0,
        return_overflowing_tokens=stride is not None,
    )

    def positions(row, start, end):
        """As transformers' script for SQuAD finds them."""
        places = [i for i, text in enumerate(row.sequence_ids) if text == 1]
        offsets = row.offsets
        if offsets[places[0]][0] > start or offsets[places[-1]][1] < end:
            return [0, 0]
        inside = [i for i in places if offsets[i][1] > start and offsets[i][0] < end]
        return [inside[0], inside[-1]]

    examples = theirs.get("overflow_to_sample_mapping", range(len(texts)))
    expected = [positions(r, *spans[i]) for r, i in zip(theirs.encodings, examples, strict=True)]
    options = {"max_seq_length": 40, "stride": stride, "trim": "only_second"}
    _, found = bp.numpy.bert_preprocess(
        model, (questions, texts), spans, label_type="span", **options
    )
    assert found.tolist() == expected
    assert 0.1 < (found[:, 0] > 0).mean() < 0.9
