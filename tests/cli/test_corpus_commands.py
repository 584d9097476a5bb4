"""`tf-bertprep show` and `stats`, and the warnings of all three commands."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tf_bertprep.cli import main

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "[", "]", "red", "\x1b[2J", "##b"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "v.txt").write_text("\n".join(TOKENS))

    def invoke(name, text, *flags, **settings):
        (tmp_path / "c.txt").write_text(text)
        output = ["-o", tmp_path / "out"] if name == "prepare" else []
        arguments = [name, tmp_path / "c.txt", "--vocab", tmp_path / "v.txt", *output, *flags]
        return CliRunner().invoke(main, map(str, arguments), catch_exceptions=False, **settings)

    return invoke


@pytest.mark.filterwarnings("default")
def test_stats_counts(run):
    text = "a b a\nb\n\nzz a zz\x1by\n" + "a " * 9
    figures = json.loads(run("stats", text, "--json", "--max-seq-length", 8).stdout)
    counts = [figures[name] for name in ("documents", "sentences", "tokens", "unknown_tokens")]
    assert counts == [2, 4, 16, 2]
    assert [entry["word"] for entry in figures["unknown_words"]] == ["zz", "zz\x1by"]
    lengths = [tuple(entry.values()) for entry in figures["sentence_lengths"]]
    assert lengths == [(1, 1, 1), (2, 2, 0), (3, 4, 2), (5, 8, 0), (9, 16, 1)]
    assert figures["strategies"]["blocks"] == {"examples": 3, "kept": 1, "padding": 1 - 22 / 24}
    assert figures["strategies"]["lines"] == {"examples": 4, "kept": 13 / 16, "padding": 11 / 32}
    assert 0 < figures["strategies"]["next_sentence"]["kept"] < 1

    shown = run("stats", text, color=True).stdout
    assert "12.50%" in shown
    assert "zz\\x1by" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz", ".parquet"])
def test_stats_counts_each_document_of_a_large_file_once(large, suffix):
    arguments = ["stats", str(large(suffix)), "--json"]
    figures = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert (figures["documents"], figures["sentences"]) == (400, 8000)


@pytest.mark.filterwarnings("default")
def test_stats_counts_what_prepare_would_write_with_the_same_flags(run, tmp_path):
    text = "a b a\nb\na\n\nb b\na a\n\n" * 9
    flags = ["--strategy=next_sentence", "--epochs=3", "--first-epoch=2", "--max-seq-length=9"]
    flags += [
        "--mask-rate=1",
        "--max-predictions=2",
        "--mask-token-rate=1",
        "--random-token-rate=0",
    ]
    figures = json.loads(run("stats", text, "--json", *flags).stdout)
    count = figures["strategies"]["next_sentence"]["examples"]
    assert run("prepare", text, *flags).stdout.startswith(f"{count} examples")
    assert list(figures["predictions"].values()) == ["next_sentence", 2 * count, 0, 0]
    assert figures["tokens"] == 81


@pytest.mark.filterwarnings("default")
def test_stats_reports_each_source_and_what_was_skipped(run, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"text": "a"}\n[]\n{"text": "b b"}\n')
    arguments = "a b", tmp_path / "d.jsonl", "--on-bad=skip"
    figures = json.loads(run("stats", *arguments, "--json").stdout)
    assert [list(each.values())[1:] for each in figures["sources"]] == [
        [1, 1, 2, 1.0, 0.0],
        [1, 2, 3, 1.0, 0.0],
    ]
    assert figures["skipped"]["count"] == 1
    assert f"1  first {tmp_path}/d.jsonl, line 2" in run("stats", *arguments).stdout


def test_stats_of_one_document_says_why_there_are_no_pairs(run):
    assert "next_sentence     needs two documents" in run("stats", "a b").stdout


def test_show_puts_masks_in_colour(run):
    flags = ["--mask-token-rate", 1, "--random-token-rate", 0]
    shown = run("show", "b", *flags, env={"FORCE_COLOR": "1", "TERM": "xterm"}).stdout
    assert "[CLS] \x1b[31m[MASK]→b\x1b[0m [SEP]" in shown


def test_show_keeps_markup_and_control_characters_as_text(run):
    flags = ["--mask-rate", 0.5, "--mask-token-rate", 0, "--random-token-rate", 1, "-n", 2]
    shown = run("show", "[red] a\n\n" * 200, *flags).stdout
    assert shown.count("Example") == 2
    assert "[ red ]" in shown
    assert "\\x1b[2J→" in shown
    assert "\x1b" not in shown


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("name", ["show", "stats", "prepare"])
def test_losses_are_warned_of(run, name):
    warnings = run(name, "a zz a a b b b b", "--strategy", "lines", "--max-seq-length", 6).stderr
    # `show` counts the rows, and the others all the text.
    assert f"{25.0 if name == 'show' else 12.5}% of the tokens are unknown" in warnings
    assert "drops 50.0%" in warnings


def test_error_is_one_line_without_tensorflows_noise(tmp_path):
    (tmp_path / "c.jsonl").write_text('{"body": "a"}')
    program = [sys.executable, "-c", "from tf_bertprep.cli import main; main()", "stats", tmp_path]
    result = subprocess.run(program, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert result.stderr.startswith(f"Error: {tmp_path}/c.jsonl, line 1: there is no field 'text'")


@pytest.mark.filterwarnings("ignore:.*are unknown")
def test_stats_gives_each_weighted_source_its_pieces_a_word_and_its_passes(run, tmp_path):
    (tmp_path / "d.txt").write_text("ab zz\nab zz\n")
    flags = ["--weights=3,1", "--strategy=lines", "--json"]
    sources = json.loads(run("stats", "a b", tmp_path / "d.txt", *flags).stdout)["sources"]
    keys = ["pieces_a_word", "unknown_rate", "share", "passes"]
    found = [each[key] for each in sources for key in keys]
    assert found == pytest.approx([1, 0, 0.75, 6, 1.5, 1 / 3, 0.25, 1])


def test_show_gives_the_rows_of_a_step_and_where_they_came_from(run, tmp_path):
    flags = ["--step=2", "--batch-size=2", "--strategy=lines", "--no-shuffle", "--mask-rate=0"]
    shown = run("show", "a\n\na\n\na\n\na\n\nb", *flags).stdout
    assert re.findall(r"byte (\d+)\n\[CLS\] (\w)", shown) == [("12", "b"), ("0", "a")]


@pytest.mark.parametrize("model", ["FacebookAI/roberta-base", "albert/albert-base-v2"])
def test_show_prints_the_text_of_tokens_that_spell_it_otherwise(model, tmp_path):
    text = "成了 the tide" if "roberta" in model else "the unwatchable tide"
    (tmp_path / "c.txt").write_text(text, "utf-8")
    command = ["show", str(tmp_path), "--vocab", model, "--mask-token-rate=1"]
    plain, masked = (CliRunner().invoke(main, [*command, f"--mask-rate={rate}"]) for rate in (0, 1))
    assert text in plain.stdout
    assert all(f"→{word}" in masked.stdout for word in (text[0], "tide"))


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (
            ["--validation-rate", 0.5],
            "--validation-rate 0.5 does nothing alone; pass --split 'train'",
        ),
        (["--split", "dev2"], "--split 'dev2' is unknown"),
    ],
)
def test_advice_names_flags_and_not_keywords(run, flags, advice):
    assert advice in run("stats", "a b", *flags).stderr


def test_advice_about_named_splits_names_the_flag_and_keeps_paths(tmp_path):
    (folder := tmp_path / "split='x'").mkdir()
    for name in ("train.txt", "test.txt", "v.txt"):
        (tmp_path if name == "v.txt" else folder).joinpath(name).write_text("\n".join(TOKENS))
    arguments = ["stats", str(folder), "--vocab", str(tmp_path / "v.txt")]
    shown = CliRunner().invoke(main, arguments).stderr
    assert "or --split 'all' to read every one" in shown
    assert str(folder) in shown
