"""JSON Lines and JSON arrays."""

import json
import random

import pytest
from corpora import by_document
from corpus_files import words, written

import tf_bertprep as bp
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records

CHARACTERS = [*'a "\\/\n\b\0\x7fé茶🦀\ud83d\ude00', "a run of plain text"]
KEYS = ["a", "b", "a.b", "A", " B ", "A.b", "c", "é"]
SEPARATORS = [(",", ":"), (", ", ": "), (" ,\t", " :\r")]


def test_json_array_gives_what_json_lines_does_wherever_a_read_ends(tmp_path, uncased, monkeypatch):
    rows = [{"n": [-1.5e-9, float("nan"), None], "text": f'Tea \ud83d "é{i}"'} for i in range(9)]
    expected = words(written(tmp_path, "c.jsonl", "\n".join(map(json.dumps, rows))), uncased)
    assert expected[0] == 'tea " e0 "'
    for size in range(1, 80):
        monkeypatch.setattr(groups, "BLOCK_BYTES", size)
        assert words(written(tmp_path, "c.json", json.dumps(rows, indent=1)), uncased) == expected


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind == 0:
        return "".join(rng.choices(CHARACTERS, k=rng.randrange(8)))
    if kind == 1:
        return rng.choice([None, None, True, 0, -12, 1.5e-9, float("nan"), float("-inf"), 10**30])
    if kind == 2:
        limit = rng.choice([10, 10**5, 2**31, 2**32])
        return [rng.randrange(-limit // 8, limit) for _ in range(rng.randrange(4))]
    if kind == 3 and rng.random() < 0.3:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return random_object(rng, depth + 1)


def random_object(rng, depth=0):
    return {key: random_value(rng, depth) for key in rng.sample(KEYS, rng.randrange(5))}


def random_line(rng):
    """Returns a line that is sound, or has a few wrong bytes."""
    spelling = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice(SEPARATORS)}
    line = bytearray(json.dumps(random_object(rng), **spelling).encode(errors="ignore"))
    for _ in range(rng.choice([0, 0, 1, 2])):
        place, wrong = rng.randrange(len(line) + 1), b'"\\{}[],:-+.0eEu d\t\0'
        line[place : place + rng.randrange(2)] = rng.choices(wrong, k=rng.randrange(2))
    return bytes(line)


@pytest.mark.parametrize("fields", [["a"], ["a.b"], ["b", "a.b"]], ids=" ".join)
@pytest.mark.parametrize("count", [5000, pytest.param(100_000, marks=pytest.mark.exhaustive)])
def test_the_core_reads_just_the_lines_that_the_json_module_reads(fields, count):
    rng, sound_count = random.Random(count), 0
    for line in (random_line(rng) for _ in range(count)):
        if line.decode(errors="ignore").encode() != line or not line.strip():
            continue
        try:
            record = json.loads(line.decode())
            text = records.text_of(record, fields) if isinstance(record, dict) else None
        except ValueError:
            text = None
        read = bp._core.read_json_lines([line], 0, fields, lambda *_: records.Broken("declined"))
        if not read.faults():
            assert (*read, *read.hold_ids()) == (text, isinstance(text, records.Ids)), line
            sound_count += 1
        elif text is not None:  # Only an odd record may be left to Python.
            assert not str([*all_keys(record)]).isascii() or b"true" in line, line
    assert sound_count > count / 100


def all_keys(value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from (key, *all_keys(inner))


def test_spans_of_any_size_take_each_line_once(tmp_path, monkeypatch):
    lines = [f'{{"text": "w{i}"}}' + " " * (i % 3) for i in range(5, 12)]
    path = written(tmp_path, "c.jsonl", "\n".join(lines))
    for size in range(1, 40):
        monkeypatch.setattr(groups, "BLOCK_BYTES", size)
        assert by_document(path) == [[i] for i in range(5, 12)]


def test_sound_lines_that_the_core_declines_are_still_read(tmp_path):
    lines = ['{"STRASSE": "w5"}', '{"straße": "w6", "n": ' + "[" * 300 + "]" * 300 + "}"]
    path = written(tmp_path, "c.jsonl", "\n".join(lines))
    assert by_document(path, text_field="straße") == [[5], [6]]


def test_bad_bytes_outside_the_text_do_no_harm(tmp_path):
    path = written(tmp_path, "c.jsonl", b'{"title": "caf\xe9", "text": "w5"}\n{"text": null}\n')
    assert by_document(path) == [[5]]
