"""`make test-torch` runs this folder where TensorFlow is not installed."""

import importlib.util

import corpora
import pytest
from click.testing import CliRunner

from tf_bertprep.cli import main


@pytest.mark.filterwarnings("default")
def test_every_command_but_export_runs(tmp_path, monkeypatch):
    assert importlib.util.find_spec("tensorflow") is None
    monkeypatch.chdir(tmp_path)
    corpora.write(tmp_path / "c.jsonl.zst", corpora.numbered([3] * 9))
    expected = {
        "learn-vocab c.jsonl.zst -o v --size 40": "Wrote 40 entries",
        "tokenize w5 --vocab v": "w",
        "show c.jsonl.zst --vocab v": "Example 1",
        "stats c.jsonl.zst --vocab v": "documents               9",
        "prepare c.jsonl.zst --vocab v -o shards": "1 shard(s)",
        "export --vocab v -o model": "Error: export needs TensorFlow",
    }
    assert {line.split()[0] for line in expected} == set(main.commands)
    for line, printed in expected.items():
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert printed in result.output
        assert result.exit_code == line.startswith("export")


def test_url_of_googles_storage_names_its_package():
    with pytest.raises(ModuleNotFoundError, match="pip install gcsfs"):
        corpora.dataset("gs://bucket/corpus")
