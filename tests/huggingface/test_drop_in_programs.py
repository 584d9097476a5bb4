"""Our AutoTokenizer inside datasets, Trainer, pipelines and sentence-transformers."""

from unittest import mock

import datasets
import pytest
import sentence_transformers
import torch
import transformers
from drop_in import TEXT, UNCASED, WORDS, our, their

import tf_bertprep as bp
from tf_bertprep.huggingface import AutoTokenizer


def test_datasets_map_in_several_processes_keeps_its_fingerprint():
    dataset = datasets.Dataset.from_dict({"text": WORDS * 4})

    def mapped(tokenizer):
        return dataset.map(lambda batch: tokenizer(batch["text"]), batched=True, num_proc=2)

    ours = AutoTokenizer.from_pretrained(UNCASED)
    before = datasets.fingerprint.Hasher.hash(ours)
    assert mapped(ours).to_dict() == mapped(their(UNCASED)).to_dict()
    ours("a")
    assert datasets.fingerprint.Hasher.hash(ours) == before


def tiny_model(kind):
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 4,
        "intermediate_size": 4,
        "num_attention_heads": 1,
        "num_hidden_layers": 1,
    }
    return getattr(transformers, f"BertFor{kind}")(transformers.BertConfig(**sizes))


@pytest.mark.parametrize("kind", ["SequenceClassification", "TokenClassification"])
def test_trainer_gives_the_same_loss(kind, tmp_path):
    def loss(tokenizer):
        rows = [tokenizer(WORDS[:size], is_split_into_words=True) for size in range(1, 9)]
        collator = transformers.DataCollatorWithPadding(tokenizer)
        labels = [0, 1] * 4
        if kind == "TokenClassification":
            collator = transformers.DataCollatorForTokenClassification(tokenizer)
            labels = [
                [-100 if word is None else word % 2 for word in row.word_ids()] for row in rows
            ]
        arguments = transformers.TrainingArguments(
            tmp_path, max_steps=2, per_device_train_batch_size=4, use_cpu=True, report_to=[]
        )
        examples = [{**row, "labels": label} for row, label in zip(rows, labels, strict=True)]
        trainer = transformers.Trainer(
            tiny_model(kind), arguments, collator, examples, processing_class=tokenizer
        )
        return trainer.train().training_loss

    assert loss(our(UNCASED)) == loss(their(UNCASED))


@pytest.mark.parametrize(
    ("task", "kind"), [("text-classification", "SequenceClassification"), ("fill-mask", "MaskedLM")]
)
def test_pipelines_give_the_same_results(task, kind):
    ours, theirs = (
        transformers.pipeline(task, tiny_model(kind).eval(), tokenizer=each(UNCASED))(
            ["A [MASK].", "[MASK] café"]
        )
        for each in (our, their)
    )
    assert ours == theirs


def test_pretrained_tagger_gives_the_same_entities_and_spans():
    name = "dslim/bert-base-NER"
    model = transformers.AutoModelForTokenClassification.from_pretrained(name)
    ours, theirs = (
        transformers.pipeline("ner", model, tokenizer=each(name), aggregation_strategy="first")(
            TEXT
        )
        for each in (our, their)
    )
    assert ours == theirs
    assert [TEXT[each["start"] : each["end"]] for each in ours][:3] == [
        "Ada Lovelace",
        "Charles Babbage",
        "London",
    ]


@torch.inference_mode()
def test_pretrained_reader_gives_the_same_answer_from_a_long_passage():
    name, question = (
        "distilbert/distilbert-base-cased-distilled-squad",
        "Where did Lovelace meet Babbage?",
    )
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(name)
    passage = (
        "The tide went out, and crabs crossed the sand. " * 50 + TEXT + " Tea was served." * 20
    )

    def answer(rows, offsets, sequence_ids):
        scores = model(rows["input_ids"], rows["attention_mask"])
        starts, ends = (torch.where(sequence_ids == 1, each, -1e9) for each in scores.values())
        spans = (starts[:, :, None] + ends[:, None, :]).where(torch.ones(128, 128).triu() > 0, -1e9)
        row, first, last = torch.unravel_index(spans.argmax(), spans.shape)
        return passage[offsets[row, first, 0] : offsets[row, last, 1]], len(starts)

    answers = []
    for each in (our, their):
        rows = each(name)(
            question,
            passage,
            truncation="only_second",
            max_length=128,
            stride=32,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        sides = torch.tensor([[side or 0 for side in row.sequence_ids] for row in rows.encodings])
        answers.append(answer(rows, rows["offset_mapping"], sides))
    vocab, extras = bp.Vocab.load(name), ["offsets", "sequence_ids"]
    arrays = bp.numpy.bert_preprocess(
        vocab,
        (question, passage),
        max_seq_length=128,
        stride=32,
        extras=extras,
        layout="huggingface",
    )
    rows = {key: torch.from_numpy(values) for key, values in arrays.items()}
    assert answers == [answer(rows, *map(rows.get, extras))] * 2
    assert "London" in answers[0][0]
    assert answers[0][1] > 5


@pytest.mark.parametrize(
    ("kind", "name", "run"),
    [
        (
            "SentenceTransformer",
            "sentence-transformers/all-MiniLM-L6-v2",
            lambda model: model.encode([TEXT, "\uf0b7Python " * 300]),
        ),
        (
            "CrossEncoder",
            "cross-encoder/ms-marco-MiniLM-L6-v2",
            lambda model: model.predict([("Who?", TEXT), ("a", "b")]),
        ),
    ],
)
def test_one_assignment_puts_it_into_sentence_transformers(kind, name, run):
    model = getattr(sentence_transformers, kind)(name)
    expected = run(model)
    model[0].processor = AutoTokenizer.from_pretrained(name, model_max_length=model.max_seq_length)
    with mock.patch.object(transformers.BertTokenizer, "_encode_plus", side_effect=AssertionError):
        assert run(model).tolist() == expected.tolist()
