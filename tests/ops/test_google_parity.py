"""Not one id differs from Google's tokenizer."""

import hashlib
import json
import random
import unicodedata

import google_bert
import pytest
import strategies
from code_points import CHARACTERS
from hypothesis import given, settings

import tf_bertprep as bp

pytestmark = google_bert.needs_unicode_14
UNCASED, _, MULTILINGUAL = google_bert.MODELS
every_model = pytest.mark.parametrize("model", google_bert.MODELS)


def in_groups(texts):
    """Nothing reaches across a space, and Google's tokenizer is quicker on fewer texts."""
    return [" ".join(texts[start : start + 32]) for start in range(0, len(texts), 32)]


@pytest.fixture
def assert_same_ids(request):
    """Google's tokenizer is slow, so its ids are kept for the next back end, and the next run."""

    def check(vocab, encode, texts):
        key = hashlib.sha256(ascii((vocab.tokens, vocab.lower_case, texts)).encode()).hexdigest()
        expected = request.config.cache.get(f"google/{key}", None)
        if expected is None:
            expected = json.dumps([encode(text) for text in texts])
            request.config.cache.set(f"google/{key}", expected)
        fast = bp.numpy.tokenize(vocab, texts)
        reference = bp.numpy.Tokens(**vocab.compiled.tokenize_by_reference(texts, False))
        rows = zip(texts, fast.to_list(), reference.to_list(), json.loads(expected), strict=True)
        assert [text for text, ids, plain, google in rows if not ids == plain == google][:5] == []
        return fast

    return check


@pytest.mark.parametrize(
    ("name", "model"),
    [
        pytest.param(name, model, marks=() if model == own else pytest.mark.exhaustive)
        for name, own in [("english", UNCASED), ("multilingual", MULTILINGUAL)]
        for model in google_bert.MODELS
    ],
)
def test_every_line_of_a_corpus(assert_same_ids, corpus, name, model):
    vocab = google_bert.vocab(model)
    expected = assert_same_ids(vocab, google_bert.model_encoder(model), corpus(name))
    from_op = bp.tokenize(vocab, corpus(name))
    assert from_op.values.numpy().tolist() == expected.ids.tolist()
    assert from_op.row_splits.numpy().tolist() == expected.row_splits.tolist()


@pytest.mark.parametrize("casing", ["-uncased", "-cased"])
def test_every_code_point_alone_and_between_letters(assert_same_ids, casing):
    texts = in_groups([f"{char} a{char}b" for char in CHARACTERS])
    for model in (each for each in google_bert.MODELS if each.endswith(casing)):
        assert_same_ids(google_bert.vocab(model), google_bert.model_encoder(model), texts)


@pytest.fixture(scope="module")
def spelling(tmp_path_factory):
    """A vocabulary with every character, so that no [UNK] hides a wrong normalization."""
    tried = "".join([*CHARACTERS, *strategies.AWKWARD, "σς"])
    forms = sorted({*tried, *unicodedata.normalize("NFD", tried.lower())})
    chars = [char for char in forms if char.isprintable() and not char.isspace()]
    path = tmp_path_factory.mktemp("spelling") / "tokens.txt"
    path.write_text("\n".join(["[UNK]", *chars, *(f"##{char}" for char in chars)]), "utf-8")
    return {
        lower: (bp.Vocab.load(path, lower_case=lower), google_bert.encoder(path, lower))
        for lower in (True, False)
    }


def test_every_character_normalizes_alike_and_gives_sigma_the_same_form(assert_same_ids, spelling):
    assigned = [c for c in CHARACTERS if unicodedata.category(c) not in ("Cn", "Co", "Cs")]
    texts = in_groups([f"{c}Σ aΣ{c} a{c}Σ{c}b" for c in assigned])
    assert_same_ids(*spelling[True], texts)


@pytest.mark.parametrize("lower_case", [True, False])
def test_random_mixtures_of_awkward_characters(assert_same_ids, spelling, lower_case):
    rng = random.Random(0)
    parts = [part.encode() for part in strategies.AWKWARD] + strategies.INVALID_UTF8
    alphabets = (rng.sample(parts, rng.randint(2, 12)) for _ in range(10_000))
    texts = [b"".join(rng.choices(alphabet, k=rng.randint(1, 30))) for alphabet in alphabets]
    assert_same_ids(*spelling[lower_case], texts)


@every_model
@settings(max_examples=300)
@given(text=strategies.texts | strategies.byte_texts)
def test_mixed_scripts_marks_and_invalid_utf8(model, text):
    expected = google_bert.model_encoder(model)(text)
    assert bp.numpy.tokenize(google_bert.vocab(model), [text]).to_list() == [expected]
    assert bp.tokenize(google_bert.vocab(model), [text]).to_list() == [expected]


def test_recorded_cases(shared):
    cases = list(map(json.loads, (shared / "cases/tokenizer.jsonl").read_text().splitlines()))
    assert cases
    for case in cases:
        vocab = google_bert.vocab(case["vocab"])
        assert vocab.lower_case == case["lower_case"]
        assert bp.tokenize(vocab, case["text"]).numpy().tolist() == case["ids"], case["kind"]
