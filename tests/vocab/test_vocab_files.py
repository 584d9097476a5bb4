import json
import os

import fsspec
import pytest
import tokenizers
from processes import run_python

import tf_bertprep as bp

TOKENS = ("[UNK]", "a", "\u2028", "##\u2028", "\xa0", "1,000")
CLEAN = "\n".join(TOKENS) + "\n"


def load(folder, content, name="vocab.txt", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return bp.Vocab.load(folder / name, **options)


def tokenizer_json(normalizer=None, **model):
    model = {"type": "WordPiece", "unk_token": "<u>", "vocab": {"a": 1, "<u>": 0}} | model
    splitter = {"type": "BertPreTokenizer"}
    return json.dumps({"model": model, "normalizer": normalizer, "pre_tokenizer": splitter})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN[:-1],
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        " " + CLEAN.replace("\n", " \t\n "),
        CLEAN + "\n \r\n\n",
    ],
)
def test_file_as_people_save_it_gives_the_clean_tokens(tmp_path, content):
    assert load(tmp_path, content).tokens == TOKENS


def test_blank_line_inside_keeps_its_id(tmp_path):
    with pytest.warns(UserWarning, match="Line 2 .* blank"):
        assert load(tmp_path, "[UNK]\n\na\n").id("a") == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \r\n", "is empty"),
        ("a\ncafé\n".encode("latin-1"), "line 2: not UTF-8"),
        ("a\nb\n".encode("utf-16"), "line 1: not UTF-8"),
        ("a\nb\n".encode("utf-16-le"), "line 1: .*UTF-16"),
        ("a\rb\r", "line 1: .*lone CR"),
        ("[UNK]\nthe\t5812\n", "line 2: .*two columns"),
        ("version https://git-lfs.github.com/spec/v1\noid x\n", "Git LFS pointer"),
        ("#version: 0.2\nt h\n", "'BPE' model"),
        ('{"a": 0}', "is JSON"),
        ("the 5812\nof 17\n", "line 1: .*two columns"),
        ("token,count\nthe,5812\nof,17\n", "line 2: .*two columns"),
    ],
)
def test_unreadable_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize("name", ["missing.txt", "owner/missing.json", "./missing", "/no/folder"])
def test_missing_path_is_never_taken_for_a_name(name):
    with pytest.raises(FileNotFoundError, match="no such file or folder"):
        bp.Vocab.load(name)


def test_unreachable_hub_names_the_source_and_the_remedy(tmp_path):
    code = """
        import tf_bertprep as bp
        try:
            bp.Vocab.load()
        except OSError as error:
            print(error)
    """
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    message = run_python(code, env=os.environ | offline)
    assert "source='google-bert/bert-base-uncased'" in message
    assert "pass the path of a vocab.txt" in message


def test_folder_keeps_every_option(tmp_path):
    names = {f"{name}_token": f"<{name}>" for name in ("unk", "cls", "sep", "mask", "pad")}
    vocab = bp.Vocab(
        [*names.values(), "a"],
        lower_case=False,
        strip_accents=True,
        split_cjk=False,
        max_chars_per_word=7,
        keep_special_tokens=True,
        **names,
    )
    vocab.save(tmp_path / "new")
    assert bp.Vocab.load(tmp_path / "new") == bp.Vocab.load(tmp_path / "new/vocab.txt") == vocab
    assert bp.Vocab.load(tmp_path / "new", max_chars_per_word=9).max_chars_per_word == 9
    assert bp.Vocab.load(tmp_path / "new", lower_case=None) == vocab


def test_saving_keeps_the_other_keys_of_a_config(tiny, tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    tiny.save(tmp_path)
    assert json.loads((tmp_path / "tokenizer_config.json").read_text())["model_max_length"] == 512


def test_url_is_read_and_written_through_gfile(tiny):
    tiny.save("memory://vocabularies/tiny")
    assert fsspec.filesystem("memory").exists("vocabularies/tiny/vocab.txt")
    assert bp.Vocab.load("memory://vocabularies/tiny") == tiny
    with pytest.raises(FileNotFoundError):
        bp.Vocab.load("memory://vocabularies/other")


def test_text_file_is_refused_if_it_would_load_as_another_vocabulary(tmp_path):
    with pytest.raises(ValueError, match="without lower_case=False"):
        bp.Vocab(["[UNK]", "a"], lower_case=False).save(tmp_path / "v.txt")
    with pytest.raises(ValueError, match=r"tokens\[1\]=' a'"):
        bp.Vocab(["[UNK]", " a"]).save(tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())


def test_config_of_transformers_is_used(tmp_path):
    config = {"do_lower_case": False, "strip_accents": None, "unk_token": {"content": "a"}}
    (tmp_path / "tokenizer_config.json").write_text("\ufeff" + json.dumps(config), "utf-8")
    vocab = load(tmp_path, CLEAN)
    assert (vocab.lower_case, vocab.strip_accents, vocab.unk_id) == (False, False, 1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no JSON object"),
        ('{"do_lower_case": "false"}', "lower_case='false'"),
        ('{"tf_bertprep_format": 5}', "upgrade"),
    ],
)
def test_bad_config_is_refused(tmp_path, config, message):
    (tmp_path / "tokenizer_config.json").write_text(config)
    with pytest.raises(ValueError, match=f"tokenizer_config.json.*{message}"):
        load(tmp_path, CLEAN)


def test_tokenizer_json_of_the_hub_gives_the_same_tokens(uncased, tmp_path):
    path = str(tmp_path / "tokenizer.json")
    tokenizers.Tokenizer.from_pretrained("google-bert/bert-base-uncased").save(path)
    expected = bp.Vocab(uncased.tokens, rules="huggingface")
    for source in (path, tmp_path):
        assert bp.Vocab.load(source).encoded.data == expected.encoded.data


def test_normalizer_of_tokenizer_json_is_used(tmp_path):
    steps = [{"type": kind} for kind in ("NFD", "Lowercase", "StripAccents")]
    for normalizer, expected in [
        (None, (False, False, False)),
        (
            {"type": "BertNormalizer", "lowercase": True, "strip_accents": False},
            (True, False, True),
        ),
        ({"type": "Sequence", "normalizers": steps}, (True, True, False)),
    ]:
        vocab = load(tmp_path, tokenizer_json(normalizer), "t.json")
        assert (vocab.lower_case, vocab.strip_accents, vocab.split_cjk) == expected
        assert (vocab.tokens, vocab.unk_id) == (("<u>", "a"), 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tokenizer_json(type="BPE"), "'BPE' model"),
        (tokenizer_json(type="Unigram"), "'Unigram' model"),
        (tokenizer_json(continuing_subword_prefix="@@"), "'@@'"),
        (tokenizer_json({"type": "NFKC"}), "'NFKC'"),
        (tokenizer_json(vocab={"a": 0, "b": 0}), "id of its own"),
        (tokenizer_json(vocab={"a": 0.0}), "id of its own"),
        (tokenizer_json(type="BPE", merges=[]), "needs a template"),
        (tokenizer_json(vocab={"a": 10**12}), "at most"),
        (tokenizer_json(vocab=[]), "not laid out"),
        (tokenizer_json(max_input_chars_per_word="many"), "t.json.*not an integer"),
        ('{"a": 0}', "has no model"),
        (tokenizer_json({"type": "Strip", "strip_left": True}), "t.json.*`strip_right`"),
        (tokenizer_json({"type": "Prepend", "prepend": 7}), r"t.json.*normalizer\.prepend"),
        (tokenizer_json({"type": "Replace", "pattern": "a", "content": ""}), "t.json.*`object`"),
    ],
)
def test_tokenizer_json_that_is_not_berts_is_refused(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, content, "t.json")


def test_tokenizer_json_as_the_tokenizers_package_saves_it(tmp_path):
    made = tokenizers.Tokenizer(
        tokenizers.models.WordPiece({"[UNK]": 0, "a": 1}, unk_token="[UNK]")
    )
    made.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    made.add_special_tokens(["[UNK]", "[MASK]"])
    made.save(str(tmp_path / "t.json"))
    vocab = bp.Vocab.load(tmp_path / "t.json")
    assert (vocab.mask_id, vocab.max_chars_per_word) == (made.compile().token_to_id("[MASK]"), 100)


def test_settings_that_the_config_lacks_come_from_the_other_files(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    (tmp_path / "special_tokens_map.json").write_text('{"mask_token": "a"}')
    (tmp_path / "tokenizer.json").write_text(tokenizer_json())
    vocab = load(tmp_path, "<u>\na\n")
    assert (vocab.lower_case, vocab.split_cjk, vocab.unk_id, vocab.mask_id) == (False, False, 0, 1)


def test_config_that_splits_text_in_another_way_warns(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"word_tokenizer_type": "mecab"}')
    with pytest.warns(UserWarning, match="split") as caught:
        load(tmp_path, CLEAN)
    assert caught[0].filename == __file__


def test_accents_follow_a_case_given_at_load(tiny, tmp_path):
    tiny.save(tmp_path)
    assert not bp.Vocab.load(tmp_path, lower_case=False).strip_accents
