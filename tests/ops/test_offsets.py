import itertools

import google_bert
import pytest
import strategies
from hypothesis import given, settings

import tf_bertprep as bp


def cuts(vocab, text):
    data = text.encode() if isinstance(text, str) else text
    ids, starts, ends = (row.numpy().tolist() for row in bp.tokenize_with_offsets(vocab, data))
    return list(
        zip(vocab.pieces(ids), [data[a:b] for a, b in zip(starts, ends, strict=True)], strict=True)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème tea", [("cr", "Cr"), ("##eme", "ème"), ("tea", "tea")]),
        ("cafe\u0301 tea", [("cafe", "cafe\u0301"), ("tea", "tea")]),
        ("\u200brain\u200bbow\u200b!", [("rainbow", "rain\u200bbow"), ("!", "!")]),
        ("İT \u212aIT", [("it", "İT"), ("kit", "\u212aIT")]),
        ("x≠y", [("x", "x"), ("=", "≠"), ("y", "y")]),
        ("a北京", [("a", "a"), ("北", "北"), ("京", "京")]),
        ("바", [("ᄇ", "바"), ("##ᅡ", "바")]),
        ("snow☃man a", [("[UNK]", "snow☃man"), ("a", "a")]),
        ("é" * 201 + " a", [("[UNK]", "é" * 201), ("a", "a")]),
    ],
)
def test_offsets_cut_the_untouched_text(uncased, text, expected):
    assert cuts(uncased, text) == [(piece, cut.encode()) for piece, cut in expected]


def test_offsets_count_invalid_bytes(uncased):
    assert cuts(uncased, b"\xffte\xc3a\x80 pot") == [("tea", b"te\xc3a"), ("pot", b"pot")]


@google_bert.needs_unicode_14
@pytest.mark.parametrize("model", google_bert.MODELS)
@settings(max_examples=200)
@given(text=strategies.byte_texts)
def test_each_cut_normalizes_to_text_that_holds_its_piece(model, text):
    vocab = google_bert.vocab(model)
    for piece, cut in cuts(vocab, text):
        normalized = "".join(google_bert.words(cut, vocab.lower_case)).replace("ς", "σ")
        assert normalized
        assert piece == "[UNK]" or piece.removeprefix("##").replace("ς", "σ") in normalized


@pytest.mark.parametrize("model", google_bert.MODELS)
def test_cuts_of_real_text_are_exactly_their_pieces(corpus, model):
    vocab = google_bert.vocab(model)
    for line in corpus("multilingual")[::40]:
        for piece, cut in cuts(vocab, line):
            (word,) = google_bert.words(cut, vocab.lower_case)
            assert piece == "[UNK]" or word.replace("ς", "σ") == piece.removeprefix("##").replace(
                "ς", "σ"
            )


@given(text=strategies.texts)
def test_numpy_offsets_count_characters_of_str_and_bytes_of_bytes(uncased, text):
    data = text.encode()
    expected = [cut for _, cut in cuts(uncased, data)]
    for given_text, encode in [(text, str.encode), (data, bytes)]:
        tokens = bp.numpy.tokenize(uncased, ["é", given_text], offsets=True)
        spans = list(zip(tokens.starts[1:], tokens.ends[1:], strict=True))
        assert [encode(given_text[a:b]) for a, b in spans] == expected
        assert all(a <= c and b <= d for (a, b), (c, d) in itertools.pairwise(spans))


def test_vowel_sign_that_begins_with_an_accent_is_not_taken_into_the_letter_before():
    vocab = bp.Vocab(["[UNK]", "a", "σ", "##\u0cd5"])
    # A capital sigma sends its word down the general path.
    tokens = bp.numpy.tokenize(vocab, ["a\u0cc0", "Σ\u0cc0"], offsets=True)
    assert (tokens.starts.tolist(), tokens.ends.tolist()) == ([0, 1, 0, 1], [1, 2, 1, 2])
