import importlib
import json

import pytest
from click.testing import CliRunner

from tf_bertprep.cli import main

# `cli.tokenize` is the command, which hides its module.
command = importlib.import_module("tf_bertprep.cli.tokenize")


def run(*arguments, **options):
    return CliRunner().invoke(
        main, ["tokenize", *map(str, arguments)], catch_exceptions=False, **options
    )


def test_tokens_stand_over_their_ids():
    assert run("I like tacos!", "北a").stdout.split("\n") == [
        "i     like  ta     ##cos  !",
        "1045  2066  11937  13186  999",
        "",
        "北    a",
        "1781  1037",
        "",
    ]


def test_long_text_wraps_to_the_terminal():
    assert run("a b c", env={"COLUMNS": "10"}).stdout == "a     b\n1037  1038\nc\n1039\n"


def test_each_line_of_standard_input_is_a_text():
    lines = run("--json", input=b"\xef\xbb\xbfTacos\r\n\n\xffa").stdout.splitlines()
    assert list(map(json.loads, lines)) == [
        {"tokens": ["ta", "##cos"], "ids": [11937, 13186]},
        {"tokens": [], "ids": []},
        {"tokens": ["a"], "ids": [1037]},
    ]


@pytest.mark.parametrize(("content", "message"), [(None, "no such file"), ("a\t1", "two columns")])
def test_bad_vocabulary_is_one_line_of_error(tmp_path, content, message):
    path = tmp_path / "\x1b[31m.txt"
    if content:
        path.write_text(content)
    result = run("a", "--vocab", path, color=True)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert "\x1b" not in result.stderr


@pytest.mark.filterwarnings("default")
def test_warning_is_a_plain_message(tmp_path):
    (tmp_path / "v.txt").write_text("a\n")
    result = run("a b", "--vocab", tmp_path / "v.txt")
    assert result.stdout == "a  [UNK]\n0  -1\n"
    assert result.stderr.startswith("Warning: The vocabulary has no '[UNK]'")


@pytest.mark.parametrize("read_bytes", [1, 3, 2**16])
def test_output_does_not_depend_on_how_input_arrives(monkeypatch, read_bytes):
    monkeypatch.setattr(command, "_READ_BYTES", read_bytes)
    assert run(input="北 a\r\n\nb c a\r", env={"COLUMNS": "10"}).stdout.split("\n") == [
        *["北    a", "1781  1037", ""],
        *["", "", ""],
        *["b     c", "1038  1039", "a", "1037", ""],
    ]


def test_line_past_the_limit_is_refused_after_the_lines_before_it(monkeypatch):
    monkeypatch.setattr(command, "_READ_BYTES", 4)
    monkeypatch.setattr(command, "_MAX_LINE_BYTES", 6)
    result = run("--json", input="a    \nb     \n")
    assert (result.exit_code, result.stdout) == (1, '{"tokens": ["a"], "ids": [1037]}\n')
    assert "limit of 6 bytes" in result.stderr


def test_output_is_in_the_terminals_encoding():
    assert CliRunner("latin-1").invoke(main, ["tokenize", "£"]).stdout_bytes == b"\xa3\n1069\n"
