"""Folders of `prepare`, pickles and a word tokenizer. As a script, it stores them in a zip file."""

import gzip
import json
import os
import pickle
import re
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

import tf_bertprep as bp
from tf_bertprep.cli import main

TEXT = """\
The tide went out.
Crabs crossed the sand.
Gulls watched the crabs.

Tea is ready.
The kettle sang, and the cat left.

The boats came in late.
Nets hung on the wall.
"""
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "##s", "the", "crab"]
TOKENS += sorted(set(re.findall(r"\w+|,", TEXT.lower())) - {"the", "crabs"})
CASED = {"lower_case": False, "split_cjk": False, "max_chars_per_word": 9, "unk_token": "."}

# Each is the files of its corpus, and a format.
JOBS = {
    "tfrecord": (["a.txt"], "tfrecord"),
    "parquet": (["b.jsonl.gz"], "parquet"),
    "mixed": (["a.txt", "b.jsonl.gz"], "tfrecord"),
}
MODIFIED_NS = 1_700_000_000 * 10**9
_ROOT = "/stored"  # Stands for wherever the files are unpacked.


def prepare(folder, job, output):
    names, format_ = JOBS[job]
    arguments = ["prepare", *(folder / "corpus" / name for name in names), "-o", folder / output]
    arguments += ["--vocab", folder / "vocab", "--format", format_, "--strategy=next_sentence"]
    arguments += ["--max-seq-length=16", "--epochs=7", "--seed=3", "--workers=1"]
    return CliRunner().invoke(main, list(map(str, arguments)))


def unpack(archive, folder):
    """A job names its files by their paths and times, which a zip file does not keep."""
    shutil.unpack_archive(archive, folder)
    _set_times(folder)
    _replace_in_jobs(folder, _ROOT, str(folder))


def _set_times(folder):
    for path in (folder / "corpus").iterdir():
        os.utime(path, ns=(MODIFIED_NS, MODIFIED_NS))


def _replace_in_jobs(folder, old, new):
    for path in [*folder.glob("*/manifest.json"), *folder.glob("*/.unfinished/job.json")]:
        path.write_text(path.read_text().replace(old, new))


def _prepare_in_part(folder, job, output):
    """Leaves two units with their receipts, and shards that have none."""
    replace, receipts = os.replace, []

    def replace_until_the_third_receipt(source, target):
        receipts.extend([target] * target.endswith(".receipt"))
        if len(receipts) > 2:
            raise OSError("stopped")
        replace(source, target)

    with mock.patch("os.replace", replace_until_the_third_receipt):
        assert prepare(folder, job, output).exit_code == 1


def store(folder):
    (folder / "corpus").mkdir()
    (folder / "corpus/a.txt").write_text(TEXT)
    records = "".join(json.dumps({"text": text}) + "\n" for text in TEXT.split("\n\n"))
    (folder / "corpus/b.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    _set_times(folder)
    bp.Vocab(TOKENS).save(folder / "vocab")
    for job in JOBS:
        assert prepare(folder, job, f"{job}-finished").exit_code == 0
        _prepare_in_part(folder, job, f"{job}-unfinished")
    _replace_in_jobs(folder, str(folder), _ROOT)

    tokenizer = bp.words.Tokenizer(num_words=6, oov_token="?")
    tokenizer.fit_on_texts(TEXT.split("\n\n"))
    (folder / "words.json").write_text(tokenizer.to_json())
    tokens = bp.numpy.tokenize(TOKENS, ["The crabs", ""], offsets=True)
    pickled = {"vocab": bp.Vocab(TOKENS, **CASED), "words": tokenizer, "tokens": tokens}
    for name, value in pickled.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store(Path(scratch))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", scratch)
