"""`bp.learn_vocab` and `tf-bertprep learn-vocab`."""

import gzip
import json
import random
from pathlib import Path

import google_bert
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import strategies
import tensorflow as tf
import tensorflow_text
import tokenizers
from click.testing import CliRunner
from helpers import as_lists
from hypothesis import given
from hypothesis import strategies as st
from processes import run_python

import tf_bertprep as bp
from tf_bertprep.cli import main
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.options import Options
from tf_bertprep.learning import counting, texts

RESERVED = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_rng = random.Random(0)
_STEMS = ["".join(_rng.choices("abcdeéø北", k=_rng.randint(2, 7))) for _ in range(150)]
LINES = [
    " ".join(_rng.choice(_STEMS) + _rng.choice(["", "ING", "s,"]) for _ in range(9))
    for _ in range(200)
]
SIZE = 150

any_size = pytest.mark.filterwarnings("ignore:The corpus allows only")


@pytest.fixture(scope="module")
def learned():
    return bp.learn_vocab(LINES, SIZE)


def test_the_piece_that_saves_most_is_chosen():
    vocab = bp.learn_vocab(["xab yab zab wab"] * 9, 14, reserved_tokens=["[UNK]"])
    letters = ["##a", "##b", "w", "x", "y", "z", "a", "b", "##w", "##x", "##y", "##z"]
    assert vocab.tokens == ("[UNK]", *letters, "##ab")


@pytest.mark.parametrize("name", ["english", "multilingual"])
@pytest.mark.filterwarnings("ignore:The corpus has many vowel and tone marks")
def test_on_a_corpus_it_is_full_and_hardly_a_piece_is_idle(corpus, name):
    lines = corpus(name)
    vocab = bp.learn_vocab(lines, 8000)
    assert (len(set(vocab.tokens)), vocab.tokens[:5]) == (8000, RESERVED)
    ids = bp.numpy.tokenize(vocab, lines).ids
    assert vocab.unk_id not in ids
    pieces = {i for i, token in enumerate(vocab.tokens) if len(token.removeprefix("##")) > 1}
    assert len(pieces - set(np.unique(ids).tolist()) - set(range(5))) <= 8


@pytest.mark.parametrize(("size", "best_peer"), [(8000, 216_834), (30000, 203_103)])
def test_fewer_held_out_tokens_than_the_benchmarked_peers(corpus, size, best_peer):
    lines = [line for line in corpus("english") if line]
    vocab = bp.learn_vocab((line for i, line in enumerate(lines) if i % 10 != 9), size)
    assert len(vocab) == size
    assert len(bp.numpy.tokenize(vocab, lines[9::10]).ids) < best_peer


@any_size
@given(st.lists(strategies.texts, max_size=6), st.booleans(), st.integers(400, 440))
@pytest.mark.filterwarnings("ignore:The corpus has many vowel and tone marks")
def test_any_text_is_spelled_without_unknowns(lines, lower_case, size):
    lines = [line[:150] for line in [*lines, "a"]]
    vocab = bp.learn_vocab(
        map(str.encode, lines), size, lower_case=lower_case, max_chars_per_word=999
    )
    assert len(set(vocab.tokens)) == len(vocab) <= size
    assert vocab.unk_id not in bp.numpy.tokenize(vocab, lines).ids


@pytest.mark.parametrize("lower_case", [True, False])
def test_saved_file_works_in_other_tokenizers(tmp_path, lower_case):
    vocab = bp.learn_vocab(LINES, SIZE, lower_case=lower_case, strip_accents=lower_case)
    vocab.save(tmp_path)
    assert bp.Vocab.load(tmp_path) == vocab
    path = str(tmp_path / "vocab.txt")
    expected = bp.numpy.tokenize(vocab, LINES).to_list()
    assert list(map(google_bert.encoder(path, lower_case), LINES)) == expected
    theirs = tensorflow_text.BertTokenizer(path, lower_case=lower_case)
    assert as_lists(theirs.tokenize(LINES).merge_dims(1, 2)) == expected
    ids = {token: id_ for id_, token in enumerate(Path(path).read_text().splitlines())}
    hugging_face = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids))
    hugging_face.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=lower_case)
    hugging_face.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    assert [list(each.ids) for each in hugging_face.compile().encode_batch(LINES)] == expected


def test_folder_reloads_with_options_that_its_tokens_do_not_show(tmp_path):
    options = {"lower_case": False, "split_cjk": False, "unk_token": "<unk>"}
    bp.learn_vocab(map(str.lower, LINES), SIZE, reserved_tokens=["<unk>"], **options).save(tmp_path)
    loaded = bp.Vocab.load(tmp_path)
    assert (loaded.lower_case, loaded.split_cjk, loaded.unk_id) == (False, False, 0)
    assert any("北" in token and len(token) > 3 for token in loaded.tokens)


def test_every_kind_of_corpus_in_any_order_gives_the_same(learned, tmp_path):
    (tmp_path / "a.txt").write_text("\ufeff" + "\r\n".join(LINES[:50]), newline="")
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress("\n\n".join(LINES[50:100]).encode()))
    (tmp_path / "c.jsonl").write_text("\n".join(json.dumps({"body": x}) for x in LINES[100:150]))
    pyarrow.parquet.write_table(pyarrow.table({"body": LINES[150:]}), tmp_path / "d.parquet")
    for corpus in (
        [f"{tmp_path}/*.{kind}*" for kind in ("txt", "jsonl", "parquet")],
        sorted(map(str, tmp_path.iterdir()), reverse=True),
        tmp_path.iterdir(),
        map(str, tmp_path.iterdir()),
    ):
        assert bp.learn_vocab(corpus, SIZE, text_field="body") == learned
    for corpus in (
        reversed(LINES),
        np.array(LINES),
        tf.constant(LINES),
        map(str.encode, LINES),
        tf.data.Dataset.from_tensor_slices(LINES).batch(7),
    ):
        assert bp.learn_vocab(corpus, SIZE) == learned


@pytest.mark.parametrize("separator", ["\n", " ", "。"])
def test_blocks_of_a_file_cut_no_word(tmp_path, monkeypatch, separator):
    text = separator.join(" ".join(LINES).split() * 20)
    (tmp_path / "long.txt").write_text(text)
    monkeypatch.setattr(groups, "BLOCK_BYTES", 1001)
    blocks = list(texts.read(tmp_path, Options())[0].texts)
    assert len(blocks) > 3
    assert b"".join(blocks).decode() == text
    vocab = bp.Vocab.load()
    assert (bp.numpy.tokenize(vocab, blocks).ids == bp.numpy.tokenize(vocab, text).ids).all()


@pytest.mark.parametrize("learned_bytes", [2**24, 900, 901, 902, 903])
def test_counts_set_aside_on_disk_change_nothing(monkeypatch, learned_bytes):
    monkeypatch.setattr(counting, "MAX_LEARNED_BYTES", learned_bytes)
    lines = [*LINES, "rare: жук"]
    in_memory = bp.learn_vocab(lines, SIZE)
    assert in_memory.unk_id not in bp.numpy.tokenize(in_memory, lines).ids
    monkeypatch.setattr(counting, "MAX_TABLE_BYTES", 5000)
    monkeypatch.setattr(texts, "_BATCH_SIZE", 500)
    assert bp.learn_vocab(reversed(lines), SIZE) == in_memory


def test_reserved_token_that_would_be_learned_stands_once(learned):
    reserved = [*RESERVED, "a", "##ing", "[unused0]"]
    assert {"a", "##ing"} < set(learned.tokens)
    vocab = bp.learn_vocab(LINES, SIZE + 1, reserved_tokens=reserved)
    assert list(vocab.tokens[:8]) == reserved
    assert len(set(vocab.tokens)) == len(vocab) == SIZE + 1


@any_size
def test_texts_that_look_like_paths_are_texts():
    for corpus in (["and/or", "km/h", "tea"], iter(["and/or", "km/h"])):
        assert "km" in bp.learn_vocab(corpus, 99)


@any_size
def test_kept_special_tokens_are_not_learned_from():
    vocab = bp.learn_vocab(["a[MASK]b [SEP]"], 99, keep_special_tokens=True)
    assert vocab.tokens[5:] == ("a", "b", "##a", "##b")


def test_shortfalls_are_warned_of():
    with pytest.warns(UserWarning, match="well above 8"):
        assert bp.learn_vocab(["a a a b b c"], 7).tokens[5:] == ("a", "b")
    with pytest.warns(UserWarning, match="allows only 10 of the 99.*taken for texts"):
        bp.learn_vocab(["ab"], 99)
    with pytest.warns(UserWarning, match="1 word.* longer than max_chars_per_word"):
        bp.learn_vocab([*LINES, "a" * 201], SIZE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 5}, "no room"),
        ({"size": 2**40}, "at most"),
        ({"corpus": []}, "empty"),
        ({"corpus": ["", " \n\u200b"]}, "empty"),
        ({"corpus": "missing"}, "No file matches"),
        ({"corpus": ["missing.txt", "data/more"]}, r"No file matches.*numpy.array"),
        ({"corpus": {"text": LINES}}, "a table"),
        ({"unk_token": "<unk>"}, "not in reserved_tokens"),
        ({"corpus": ["a b", None]}, "document 2: None is not text"),
        ({"corpus": [b"caf\xe9"]}, "document 1: not UTF-8"),
        ({"corpus": tf.data.Dataset.range(3)}, "one string a document"),
        ({"reserved_tokens": "[UNK]"}, "not a list"),
        ({"reserved_tokens": ["[UNK]", "[UNK]"]}, "twice"),
        ({"do_lower_case": True}, "no option 'do_lower_case'"),
    ],
)
def test_bad_input_says_what_to_change(arguments, message):
    with pytest.raises((TypeError, ValueError, OSError), match=message):
        bp.learn_vocab(**{"corpus": LINES} | arguments)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", "café".encode("cp1252"), "byte 3: not UTF-8"),
        ("a.txt", "tea time".encode("utf-16-le"), "UTF-16"),
        (
            "a.txt.gz",
            gzip.compress(random.Random(0).randbytes(2**19).hex().encode())[:-9],
            "cut off",
        ),
        ("a.jsonl", b'{"body": "a"}', "no field 'text'"),
    ],
    ids=["cp1252", "utf-16", "gzip", "field"],
)
def test_misread_file_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        bp.learn_vocab(tmp_path)


def test_progress_is_shown_when_asked_for(capsys):
    bp.learn_vocab(LINES, SIZE)
    assert capsys.readouterr() == ("", "")
    bp.learn_vocab(LINES, SIZE, progress=True)
    assert "Choosing pieces" in capsys.readouterr().err


def test_command_needs_no_tensorflow_and_keeps_an_earlier_vocabulary(tmp_path):
    (tmp_path / "corpus").write_text("\n".join(LINES))
    arguments = ["learn-vocab", str(tmp_path / "corpus"), "-o", str(tmp_path / "out"), "--cased"]
    code = """
        import sys
        from tf_bertprep.cli import main
        main(sys.argv[1:], standalone_mode=False)
        assert "tensorflow" not in sys.modules
    """
    assert f"Wrote {SIZE} entries" in run_python(code, *arguments, "--size", SIZE)
    again = CliRunner().invoke(main, arguments)
    assert (again.exit_code, "already has a vocab.txt" in again.stderr) == (1, True)
    assert bp.Vocab.load(tmp_path / "out") == bp.learn_vocab(LINES, SIZE, lower_case=False)
    missing = CliRunner().invoke(main, ["learn-vocab", "typo", "-o", str(tmp_path / "new")])
    assert "No file matches" in missing.stderr
    assert not (tmp_path / "new").exists()
    inside = CliRunner().invoke(main, ["learn-vocab", str(tmp_path), "-o", str(tmp_path / "new")])
    assert "is in the corpus" in inside.stderr


def test_languages_that_gain_weight_take_fewer_tokens_on_new_text(corpus):
    documents = "\n".join(corpus("multilingual")).split("\n\n")
    # Twelve languages take turns. These are German, Greek, Spanish, Russian and Turkish.
    languages = [documents[first::12] for first in (1, 2, 4, 7, 9)]
    counts = (36, 18, 9, 4, 2)
    sources = [np.array(each[:n], object) for each, n in zip(languages, counts, strict=True)]
    weights = [sum(map(len, source)) ** 0.3 for source in sources]

    def tokens_of_the_smallest(vocab):
        return np.array([len(bp.numpy.tokenize(vocab, each[36:]).ids) for each in languages[2:]])

    plain = bp.learn_vocab(np.concatenate(sources), 8000)
    weighted = bp.learn_vocab(list(zip(sources, weights, strict=True)), 8000)
    assert (tokens_of_the_smallest(weighted) < tokens_of_the_smallest(plain)).all()
