"""The signatures of `bp.export`, as a server runs them."""

import pytest
import tensorflow as tf
from click.testing import CliRunner
from helpers import as_lists
from serving import Server

import tf_bertprep as bp
from tf_bertprep.cli import main

EXTRAS = ["offsets", "word_ids", "sequence_ids", "truncated"]
OPTIONS = {
    "windows": {"stride": 1, "padding": "longest", "extras": EXTRAS, "offset_unit": "char"},
    "words": {"is_split_into_words": True, "extras": EXTRAS, "layout": "huggingface"},
    "only_second": {"trim": "only_second", "extras": ["truncated"], "layout": "keras_hub"},
    "plain": {},
}
LONG = "é b c d e a " * 3
REQUESTS = [["a b"], [LONG, ""], ["cd"], ["c d e a b c d"]]


@pytest.fixture(scope="module")
def servers(tiny, tmp_path_factory):
    """The command writes each. Only that of windows is portable, since those are slow to make."""
    folder, found = tmp_path_factory.mktemp("servers"), {}
    tiny.save(folder / "v")
    for name, options in OPTIONS.items():
        flags = ["--vocab", folder / "v", "-o", folder / name, "--max-seq-length=10"]
        flags += [] if name == "windows" else ["--custom-ops"]
        for key, value in options.items():
            flag = f"--{key.replace('_', '-')}"
            values = value if isinstance(value, list) else [value]
            flags += [flag if each is True else f"{flag}={each}" for each in values]
        result = CliRunner().invoke(main, ["export", *map(str, flags)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        found[name] = Server(folder / name)
    return found


def example(text, key="text"):
    feature = {key: {"bytes_list": {"value": [text.encode()]}}}
    return tf.train.Example(features={"feature": feature}).SerializeToString()


@pytest.mark.parametrize("name", OPTIONS)
def test_reply_depends_on_its_own_request_alone(servers, name):
    requests = {
        "serving_default": [{"text": each} for each in REQUESTS],
        "sentences": [{"sentences": each} for each in REQUESTS],
        "examples": [{"examples": list(map(example, each))} for each in REQUESTS],
        "pair": [{"text_a": each, "text_b": each[::-1]} for each in REQUESTS],
    }
    assert set(requests) == set(servers[name].signatures)
    for signature, own in requests.items():
        servers[name].assert_batching_changes_nothing(signature, own)
    first, *others = (
        as_lists(servers[name].predict(signature, **requests[signature][1]))
        for signature in ("serving_default", "sentences", "examples")
    )
    assert others == [first, first | {"is_valid": [1, 1]}]


def test_an_example_without_one_text_gets_an_empty_row_and_fails_no_other(servers):
    def listed(kind, *values):
        features = {"feature": {"text": {kind: {"value": values}}}}
        return tf.train.Example(features=features).SerializeToString()

    bad = [b"", listed("bytes_list"), listed("bytes_list", b"a", b"b"), listed("int64_list", 1)]
    bad += [b"not an example", example("a b")[:-1]]
    for server in servers.values():
        reply = as_lists(server.predict("examples", examples=[*bad, example("a b")]))
        assert reply.pop("is_valid") == [0] * len(bad) + [1]
        assert reply == as_lists(server.predict("serving_default", text=[""] * len(bad) + ["a b"]))


def test_text_keys_name_the_features_of_examples(tiny, tmp_path):
    flags = ["-o", tmp_path / "1", "--custom-ops", "--text-keys=query", "--text-keys=passage"]
    tiny.save(tmp_path / "v")
    flags += ["--vocab", tmp_path / "v", "--max-seq-length=6"]
    CliRunner().invoke(main, ["export", *map(str, flags)], catch_exceptions=False)
    server = Server(tmp_path / "1")
    examples = [example("b", "passage") + example("a", "query"), example("a", "query")]
    reply = as_lists(server.predict("examples", examples=examples))
    assert reply["input_word_ids"] == [[2, 5, 3, 6, 3, 0], [2, 3, 3, 0, 0, 0]]
    assert reply["is_valid"] == [1, 0]
    warm = [inputs for name, inputs in server.warm_up_requests() if name == "examples"]
    assert [server.predict("examples", **inputs)["is_valid"][0] for inputs in warm] == [1] * 3


def test_one_long_text_cannot_swell_a_reply(servers, tiny, tmp_path):
    texts = {"text_a": ["a", "a"], "text_b": ["b " * 65_000, "b " * 9]}
    bp.export(tiny, tmp_path, max_seq_length=10, stride=1, max_windows=3, portable=False)
    for server, most in [(servers["windows"], 16), (Server(tmp_path), 3)]:
        reply = server.predict("pair", **texts)
        assert reply["input_mask"].shape == (2, most, 10)
        assert (reply["window_count"].tolist(), reply["truncated"].tolist()) == ([most, 2], [1, 0])


@pytest.mark.parametrize("name", OPTIONS)
def test_one_query_serves_many_passages(servers, name):
    passages = ["a", LONG, "b c"]
    expected = as_lists(servers[name].predict("pair", text_a=["d e"] * 3, text_b=passages))
    for query in (["d e"], "d e"):
        assert as_lists(servers[name].predict("pair", text_a=query, text_b=passages)) == expected


def test_replies_have_one_width_whatever_length_the_model_has(of_model, tmp_path):
    bp.export(of_model, tmp_path, portable=False)
    assert Server(tmp_path).predict("serving_default", text=["a"])["input_mask"].shape == (1, 100)


def test_windows_lie_on_a_second_axis(servers, tiny):
    pair = ["a", "b"], ["é b c d e a b c", "d"]
    reply = as_lists(servers["windows"].predict("pair", text_a=pair[0], text_b=pair[1]))
    rows = as_lists(bp.bert_preprocess(tiny, pair, max_seq_length=10, **OPTIONS["windows"]))
    assert (reply.pop("window_count"), reply.pop("truncated")) == ([2, 1], [0, 0])
    assert set(reply) == set(rows) - {"example_index", "truncated"}
    for key, (first, second) in reply.items():
        assert [*first, second[0]] == rows[key]
    assert (reply["input_mask"][1][1], reply["word_ids"][1][1]) == ([0] * 10, [-1] * 10)


def test_split_words_are_one_string(servers):
    reply = servers["words"].predict("serving_default", text=["a.b  cd"])
    assert reply["word_ids"].tolist() == [[-1, 0, 0, 0, 2, 2, -1, -1, -1, -1]]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[batch, 1\]"):
        servers["words"].predict("serving_default", text=[["a", "b"]])


def test_a_text_that_must_stay_whole_is_cut_where_it_would_fail_its_batch(servers):
    reply = servers["only_second"].predict(
        "pair", text_a=["a " * 9, "a", "a"], text_b=["b " * 9] * 2 + ["b"]
    )
    assert reply["token_ids"].tolist()[:2] == [[2, *[5] * 5, 3, 6, 6, 3], [2, 5, 3, *[6] * 6, 3]]
    assert reply["truncated"].tolist() == [1, 1, 0]


def test_a_stride_that_a_request_could_fail_on_is_refused(tiny, tmp_path):
    for options in ({"stride": 6}, {"stride": 2, "max_query_length": 5}):
        with pytest.raises(ValueError, match="smaller stride"):
            bp.export(tiny, tmp_path, max_seq_length=10, portable=False, **options)


@pytest.mark.parametrize("name", OPTIONS)
def test_scalar_is_a_batch_of_one(servers, name):
    scalar, batch = (servers[name].predict("serving_default", text=x) for x in ("a b", ["a b"]))
    assert as_lists(scalar) == as_lists(batch)


@pytest.mark.parametrize("name", ["windows", "plain"])
def test_warm_up_runs_every_signature(servers, name):
    requests = list(servers[name].warm_up_requests())
    assert {signature for signature, _ in requests} == set(servers[name].signatures)
    for signature, inputs in requests:
        assert len(servers[name].predict(signature, **inputs)["input_mask"]) == 1


def test_berts_export_stores_each_table_once(uncased, tmp_path):
    bp.export(uncased, tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file()) < 3e6
