"""`Vocab.decode`, which copies from a table, beside the op, which joins one token at a time."""

import random

import numpy as np
import pytest
import small_encoders
from helpers import as_lists
from hub_models import ROBERTA

import tf_bertprep as bp

ROWS, TEXTS = [[5, -100, 11], [7, 5, 6]], ["ab", "c a b"]
LONG_WORD = "seventeen" * 2


@pytest.mark.parametrize("kind", ["wordpiece", "bytes", "characters", "unigram"])
def test_random_rows_are_decoded_as_the_op_does(kind, tmp_path):
    rng = random.Random(0)
    vocab = {
        "wordpiece": lambda: bp.Vocab(["[UNK]", "[SEP]", "a", "##é", LONG_WORD, f"##{LONG_WORD}"]),
        "bytes": lambda: bp.Vocab.load(ROBERTA),
        "characters": lambda: small_encoders.bpe_on_characters(tmp_path),
        "unigram": lambda: small_encoders.unigram(
            tmp_path, small_encoders.random_pieces(rng, "aé▁", 30), falls_back=True
        ),
    }[kind]()
    # The first ids are special tokens and single bytes, and the last are whole pieces.
    ids = [*range(len(vocab))][:300] + [*range(len(vocab))][-30:] * 10 + [0, 1] * 30
    rows = [rng.choices(ids, k=rng.randrange(6)) for _ in range(2000)]
    for skips in (False, True):
        expected = as_lists(bp.detokenize(vocab, rows, skip_special_tokens=skips))
        assert [text.encode() for text in vocab.decode(rows, skip_special_tokens=skips)] == expected


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: list(np.array(rows)),
        lambda rows: [list(row) for row in np.array(rows)],
        lambda rows: np.array(rows, np.int32),
        lambda rows: np.array(rows, np.int8),
        lambda rows: np.array(rows, ">i8"),
        np.asfortranarray,
        lambda rows: np.array(rows)[::-1, ::-1].copy()[::-1, ::-1],
    ],
)
def test_every_container_gives_the_same_text(tiny, convert):
    rows = convert(ROWS)
    assert tiny.decode(rows) == [tiny.decode(row) for row in rows] == TEXTS
    assert tiny.decode([rows]) == [TEXTS]


@pytest.mark.parametrize("id_", [-1, 2**32 + 5, 2**64 + 5, -(2**64) - 100])
def test_id_outside_the_vocabulary_is_refused(tiny, id_):
    for ids in ([5, id_], [[5], [id_]], np.array([id_])):
        with pytest.raises(IndexError, match=f"The id {id_} is not"):
            tiny.decode(ids)


@pytest.mark.parametrize(
    "ids", [[5, True], [[5], [5.0]], np.array([5.0]), np.ma.array([5], mask=1)]
)
def test_item_that_is_no_integer_is_refused(tiny, ids):
    with pytest.raises(TypeError, match="is not an integer"):
        tiny.decode(ids)
