"""The rows of `bp.numpy.bert_preprocess`, beside transformers' own."""

import itertools
import random
import re

import pytest
import torch
from drop_in import MPNET, UNCASED, outcome, random_texts, their

import tf_bertprep as bp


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
