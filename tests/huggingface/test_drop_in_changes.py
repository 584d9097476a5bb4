"""Our AutoTokenizer follows each change that a user makes to the live tokenizer."""

import copy
import functools
import operator
import pickle
from unittest import mock

import pytest
import transformers
from drop_in import UNCASED, outcome
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, trainers
from tokenizers.pre_tokenizers import PreTokenizer

from tf_bertprep.huggingface import AutoTokenizer, live_vocab

SMALL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "time", "##s", ","]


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


def with_swapped_ids(model):
    """Another model of the same size and options."""
    ids = {model.id_to_token(id_): id_ for id_ in range(len(SMALL))}
    return models.WordPiece(ids | {"tea": ids["time"], "time": ids["tea"]})


# Each takes a backend, and returns the change to make after a call. References are taken before.
def held(name, **options):
    def prepare(backend):
        step = getattr(backend, name)
        return lambda: [setattr(step, key, value) for key, value in options.items()]

    return prepare


def replaced(name, make):
    return lambda backend: functools.partial(setattr, backend, name, make(backend))


def in_a_sequence(change):
    def prepare(backend):
        backend.normalizer = normalizers.Sequence([backend.normalizer])
        return functools.partial(change, backend.normalizer)

    return prepare


def with_other_flags(backend):
    backend.add_tokens(["im"])
    return functools.partial(Tokenizer.add_tokens, backend, [AddedToken("im", single_word=True)])


def restored(backend):
    other = copy.deepcopy(backend)
    other.model = with_swapped_ids(other.model)
    return functools.partial(backend.__setstate__, other.__getstate__())


def trained(backend):
    trainer = trainers.WordPieceTrainer(special_tokens=SMALL[:5], show_progress=False)
    return functools.partial(backend.train_from_iterator, ["tea"], trainer)


CHANGES = {
    "normalizer's option": held("normalizer", lowercase=False),
    "word limit": held("model", max_input_chars_per_word=3),
    "unknown token": held("model", unk_token="[MASK]"),
    "suffix mark": held("model", continuing_subword_prefix="@@"),
    "template": held("post_processor", single="[CLS] $A"),
    "other normalizer": replaced("normalizer", lambda _: normalizers.NFC()),
    "other pre-tokenizer": replaced("pre_tokenizer", lambda _: pre_tokenizers.WhitespaceSplit()),
    "other model": replaced("model", lambda backend: with_swapped_ids(backend.model)),
    "item of a sequence": in_a_sequence(
        lambda steps: operator.setitem(steps, 0, normalizers.NFC())
    ),
    "option in a sequence": in_a_sequence(lambda steps: setattr(steps[0], "lowercase", False)),
    "added token": lambda backend: functools.partial(backend.add_tokens, ["zz"]),
    "special token": lambda backend: functools.partial(backend.add_special_tokens, ["zz"]),
    "added token's flags": with_other_flags,
    "restored state": restored,
    "training": trained,
}


@pytest.mark.filterwarnings("ignore:The vocabulary")
@pytest.mark.parametrize("name", CHANGES)
def test_change_through_any_reference_shows_in_the_next_call(name, tmp_path):
    transformers.BertTokenizer({token: i for i, token in enumerate(SMALL)}).save_pretrained(
        tmp_path
    )
    ours, text = AutoTokenizer.from_pretrained(tmp_path), "Teas, time tea zz"
    assert type(ours) is not transformers.BertTokenizer
    change = CHANGES[name](ours.backend_tokenizer)
    before = ours(text)["input_ids"]
    change()
    assert before != ours(text)["input_ids"] == ours.backend_tokenizer.encode(text).ids


def test_unchanged_tokenizer_is_not_read_again(monkeypatch):
    ours = AutoTokenizer.from_pretrained(UNCASED)
    monkeypatch.setattr(live_vocab, "_read", mock.Mock(side_effect=AssertionError))
    Tokenizer(models.WordPiece()).add_tokens(["another's"])
    assert ours("tea")["input_ids"] == [101, 5572, 102]
    monkeypatch.setattr(live_vocab, "_backend_state", mock.Mock(side_effect=AssertionError))
    assert ours.decode(ours.encode("tea", truncation=True)) == "[CLS] tea [SEP]"
    assert ours(["tea"], padding=True)["input_ids"] == [[101, 5572, 102]]
