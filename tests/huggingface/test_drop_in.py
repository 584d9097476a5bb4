"""Rows for fine-tuning and our AutoTokenizer, beside transformers' own."""

import copy
import functools
import itertools
import pickle
import random
import re
from unittest import mock

import datasets
import pytest
import sentence_transformers
import torch
import transformers
from tokenizers.pre_tokenizers import PreTokenizer

import tf_bertprep as bp
from tf_bertprep.huggingface import AutoTokenizer

UNCASED, MPNET = "google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"
WORDS = [
    "a",
    "Tacos",
    "unwatchable",
    "U.S.",
    "café",
    "北京",
    "\n",
    "[SEP]",
    " <mask>",
    "two words",
    "e\u0301",
]
TEXT = "Ada Lovelace met Charles Babbage in London, near the Café Royal."

our = functools.cache(AutoTokenizer.from_pretrained)
their = functools.cache(transformers.AutoTokenizer.from_pretrained)


def random_texts(rng, count, is_split):
    def text(longest):
        words = rng.choices(WORDS, k=rng.randint(1, longest))
        return words if is_split else " ".join(words)

    return [[text(rng.choice([2, 2, 12])) for _ in range(3)] for _ in range(count)]


def outcome(tokenizer, *texts, **options):
    try:
        batch = tokenizer(*texts, **options)
    except (KeyboardInterrupt, pytest.fail.Exception):
        raise
    except BaseException as error:  # tokenizers panics.
        return type(error).__name__
    data = {
        key: (type(rows), rows if isinstance(rows, list) else [row.tolist() for row in rows])
        for key, rows in batch.items()
    }
    rows = range(len(batch.encodings))
    return data, [batch.word_ids(i) for i in rows], [batch.sequence_ids(i) for i in rows]


@pytest.mark.parametrize("model", [UNCASED, MPNET, "distilbert/distilbert-base-uncased"])
@pytest.mark.parametrize("count", [1, 2])
def test_all_combinations(model, count, capfd, monkeypatch):
    # Where two rows fail in different ways, tokenizers' threads race to say which.
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    choices = {
        "padding": [False, "longest", "max_length"],
        "truncation": [False, "longest_first", "only_first", "only_second"],
        "max_length": [12, 15],
        "stride": [0, 2],
        "return_overflowing_tokens": [False, True],
        "is_split_into_words": [False, True],
        "return_offsets_mapping": [False, True],
        "add_special_tokens": [True, False],
    }
    rng, plain = random.Random(0), type(their(model))
    counts, ours = {"ours": 0, "theirs": 0}, our(model)
    for values in itertools.product(*choices.values()):
        options = dict(zip(choices, values, strict=True))
        options |= {
            name: rng.random() < 0.3
            for name in ("return_special_tokens_mask", "return_length", "split_special_tokens")
        }
        options |= {
            "pad_to_multiple_of": rng.choice([None, None, 3]),
            "return_tensors": rng.choice([None, None, "np", "pt"]),
        }
        texts = random_texts(rng, count, options["is_split_into_words"])
        texts = [each[0] for each in texts] if rng.random() < 0.2 else texts
        expected = outcome(their(model), *texts, **options)
        with mock.patch.object(
            plain, "_encode_plus", autospec=True, side_effect=plain._encode_plus
        ) as left:
            assert outcome(ours, *texts, **options) == expected, (texts, options)
        has_windows = options["truncation"] and options["return_overflowing_tokens"]
        over_both = has_windows and count == 2 and options["truncation"] == "longest_first"
        if (
            not isinstance(expected, str)
            and not over_both
            and (has_windows or not options["stride"])
        ):
            counts["theirs" if left.called else "ours"] += 1
    capfd.readouterr()
    # An option that cannot hold, such as "only_second" for one text, is transformers' to judge.
    assert counts["ours"] > 3 * counts["theirs"]


def outcome_of_numpy(*arguments, **options):
    try:
        rows = bp.numpy.bert_preprocess(*arguments, **options)
    except ValueError as error:
        return str(error)
    return "truncated" if rows["truncated"].any() else "whole"


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("model", [UNCASED, MPNET])
def test_numpy_rows_are_transformers(model):
    vocab, rng, compared = bp.Vocab.load(model, rules="huggingface"), random.Random(1), 0
    trims = [(1, "longest_first"), (2, "longest_first"), (2, "only_first"), (2, "only_second")]
    for (count, trim), padding, stride, is_split, length, _ in itertools.product(
        trims, ["longest", "max_length"], [None, 0, 2], [False, True], [15, 16], range(6)
    ):
        if (count, trim) == (2, "longest_first") and stride is not None:
            continue
        texts = random_texts(rng, count, is_split)
        shared = {
            "padding": padding,
            "is_split_into_words": is_split,
            "pad_to_multiple_of": 4 if length == 16 else None,
        }
        expected = outcome(
            their(model),
            *texts,
            truncation=trim,
            max_length=length,
            stride=stride or 0,
            return_overflowing_tokens=stride is not None,
            return_offsets_mapping=True,
            **shared,
        )
        options = {
            "trim": trim,
            "max_seq_length": length,
            "stride": stride,
            "layout": "huggingface",
        }
        options["extras"] = ["offsets", "word_ids", "sequence_ids"]
        if isinstance(expected, str):
            # Beside windows, the other text is cut where transformers refuses it.
            options["extras"] = ["truncated"]
            found = outcome_of_numpy(vocab, tuple(texts), **options, **shared)
            is_cut = count == 2 and stride is not None and found == "truncated"
            assert is_cut or re.search(r"row \d", found)
            continue
        names = {"offset_mapping": "offsets", "overflow_to_sample_mapping": "example_index"}
        wanted = {
            names.get(key, key): torch.tensor(rows).tolist()
            for key, (_, rows) in expected[0].items()
        }
        for key, rows in zip(["word_ids", "sequence_ids"], expected[1:], strict=True):
            wanted[key] = [[-1 if each is None else each for each in row] for row in rows]
        found = bp.numpy.bert_preprocess(vocab, tuple(texts), **options, **shared)
        assert {key: rows.tolist() for key, rows in found.items()} == wanted
        compared += 1
    assert compared > 200


@pytest.mark.parametrize("with_offsets", [False, True])
def test_encodings_outlast_changes_to_the_texts_and_the_tensors(with_offsets):
    texts = [TEXT, "Tacos"]
    options = {"padding": True, "return_tensors": "pt", "return_offsets_mapping": with_offsets}
    ours, theirs = (each(UNCASED)(texts, **options) for each in (our, their))
    texts[0] = "Another text"
    ours["input_ids"].zero_()
    assert (ours.tokens(0), ours.word_ids(0)) == (theirs.tokens(0), theirs.word_ids(0))


def test_lookups_of_an_encoding_survive_pickling():
    pairs = [("Tacos in the café", "U.S. 北京"), ("a", "b")]
    ours, theirs = (
        pickle.loads(pickle.dumps(each(UNCASED)(pairs, padding=True))) for each in (our, their)
    )
    assert type(ours.encodings) is not list
    for row, place in itertools.product(range(2), range(18)):
        for method in ("token_to_sequence", "token_to_word", "token_to_chars"):
            assert getattr(ours, method)(row, place) == getattr(theirs, method)(row, place)
        for method, side in itertools.product(
            ("char_to_token", "char_to_word", "word_to_tokens"), range(2)
        ):
            assert getattr(ours, method)(row, place, side) == getattr(theirs, method)(
                row, place, side
            )
    assert ours.word_to_chars(0, 0) == theirs.word_to_chars(0, 0)
    for name in ("ids", "tokens", "offsets", "type_ids", "attention_mask", "special_tokens_mask"):
        assert getattr(ours[-1], name) == getattr(theirs[-1], name)


@pytest.mark.filterwarnings("ignore:The vocabulary cannot spell")
def test_changes_to_the_tokenizer_hold_and_are_saved(tmp_path):
    ours, theirs = (
        each.from_pretrained(UNCASED, do_lower_case=False)
        for each in (AutoTokenizer, transformers.AutoTokenizer)
    )
    changes = [
        lambda each: each.add_tokens(["b c"]),
        lambda each: setattr(each.backend_tokenizer.normalizer, "lowercase", True),
        lambda each: each.add_tokens(["COVID"]),
        lambda each: each.add_special_tokens(
            {"pad_token": "<p>", "additional_special_tokens": ["<e>"]}
        ),
        lambda each: setattr(each, "padding_side", "left"),
        lambda each: setattr(each, "truncation_side", "left"),
    ]
    call = functools.partial(outcome, padding="max_length", truncation=True, max_length=8)
    texts = ["The COVID <e> <p>", "a b c d e f g h"]
    for change in changes:
        change(ours), change(theirs)
        for each in (ours, copy.deepcopy(ours), pickle.loads(pickle.dumps(ours))):
            assert isinstance(each, transformers.BertTokenizer)
            assert call(each, texts) == call(theirs, texts)
    for name, each in {"ours": ours, "theirs": theirs}.items():
        each.save_pretrained(tmp_path / name)
    assert [file.read_text() for file in sorted(tmp_path.glob("ours/*"))] == [
        file.read_text() for file in sorted(tmp_path.glob("theirs/*"))
    ]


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


def test_changes_to_the_back_end_are_followed():
    class AtDashes:
        def pre_tokenize(self, text):
            text.split(lambda _, part: part.split("-", "removed"))

    ours, theirs = (
        kind.from_pretrained(UNCASED) for kind in (AutoTokenizer, transformers.AutoTokenizer)
    )
    ours("zzqq")
    for each in (ours, theirs):
        each.backend_tokenizer.add_tokens(["zzqq"])
    assert ours("zzqq")["input_ids"] == theirs("zzqq")["input_ids"] == [101, 30522, 102]
    for each in (ours, theirs):
        each.backend_tokenizer.pre_tokenizer = PreTokenizer.custom(AtDashes())
    assert (
        ours("tea-time")["input_ids"] == theirs("tea-time")["input_ids"] == [101, 5572, 2051, 102]
    )


def test_advice_on_case_is_in_transformers_names():
    with pytest.warns(UserWarning, match="do_lower_case=True, and add tokens with add_tokens"):
        AutoTokenizer.from_pretrained(UNCASED, do_lower_case=False)


def test_sentence_berts_lower_case_is_honoured(tmp_path):
    their("google-bert/bert-base-cased").save_pretrained(tmp_path)
    (tmp_path / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    ids = AutoTokenizer.from_pretrained(tmp_path)("Low Tide", add_special_tokens=False)["input_ids"]
    assert ids == bp.numpy.tokenize(tmp_path, "Low Tide").ids.tolist() == [1822, 12600]
