"""Our AutoTokenizer for BPE and Unigram, beside transformers' own."""

import itertools
import json
import pickle
import random
from unittest import mock

import huggingface_hub
import pytest
import transformers
from drop_in import our, their

from tf_bertprep.huggingface import AutoTokenizer

ROBERTA, XLM = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
MODELS = [ROBERTA, "answerdotai/ModernBERT-base", XLM, "albert/albert-base-v2"]
WORDS = [
    "a",
    "Tacos",
    "unwatchable",
    "U.S.",
    "café",
    "北京",
    "\n",
    "  ",
    "[SEP]",
    "<mask>",
    "don't",
]


def outcome(tokenizer, texts, options):
    batch = tokenizer(*texts, **options)
    rows = range(len(batch["input_ids"]))
    return dict(batch), [batch.word_ids(i) for i in rows], [batch.sequence_ids(i) for i in rows]


@pytest.mark.parametrize("model", MODELS)
def test_rows_are_transformers_and_made_here(model):
    rng, plain, ours = random.Random(0), type(their(model)), our(model)
    cuts = [
        {},
        {"truncation": True, "max_length": 12, "padding": "max_length"},
        {
            "truncation": "only_first",
            "max_length": 20,
            "stride": 2,
            "return_overflowing_tokens": True,
        },
    ]
    for count, is_split, cut, _ in itertools.product([1, 2], [False, True], cuts, range(8)):
        words = [[rng.choices(WORDS, k=size) for _ in range(3)] for size in (12, 2)[:count]]
        texts = words if is_split else [list(map(" ".join, each)) for each in words]
        options = cut | {"is_split_into_words": is_split, "return_offsets_mapping": True}
        options["return_special_tokens_mask"] = rng.random() < 0.5
        expected = outcome(their(model), texts, options)
        with mock.patch.object(plain, "_encode_plus", side_effect=AssertionError):
            assert outcome(ours, texts, options) == expected, (texts, options)


@pytest.mark.parametrize("model", [ROBERTA, XLM])
def test_added_tokens_split_special_tokens_and_pickles(model):
    ours, theirs = (
        each.from_pretrained(model) for each in (AutoTokenizer, transformers.AutoTokenizer)
    )
    for each in (ours, theirs):
        each.add_tokens(["covid19"])
    text = "The covid19 <mask> ended</s>"
    for each, splits in itertools.product((ours, pickle.loads(pickle.dumps(ours))), (False, True)):
        assert each(text, split_special_tokens=splits) == theirs(text, split_special_tokens=splits)
    assert ours(text).tokens()[:3] == theirs(text).tokens()[:3]


def test_tokenizer_that_the_core_does_not_run_is_transformers_own(tmp_path):
    with open(huggingface_hub.hf_hub_download(ROBERTA, "tokenizer.json"), encoding="utf-8") as file:
        description = json.load(file)
    digits = {"type": "Digits", "individual_digits": True}
    steps = {"type": "Sequence", "pretokenizers": [digits, description["pre_tokenizer"]]}
    (tmp_path / "tokenizer.json").write_text(json.dumps(description | {"pre_tokenizer": steps}))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "TokenizersBackend"}')
    with pytest.warns(UserWarning, match="transformers' own, slower tokenizer"):
        assert type(AutoTokenizer.from_pretrained(tmp_path)) is transformers.TokenizersBackend
