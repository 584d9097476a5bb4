"""The text and vocabularies that every contestant gets."""

import collections
import dataclasses
import gzip
import importlib
import itertools
import sys
import unicodedata
from pathlib import Path
from typing import Any

import huggingface_hub

UNCASED = "google-bert/bert-base-uncased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
WARM_UP = "Warm up."


@dataclasses.dataclass(frozen=True)
class Model:
    name: str

    @property
    def lower_case(self) -> bool:
        return self.name == UNCASED

    def file(self, name: str) -> str:
        return huggingface_hub.hf_hub_download(self.name, name)

    def tokens(self) -> list[str]:
        return Path(self.file("vocab.txt")).read_text("utf-8").split("\n")[:-1]


def read_text(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def lines_of(text: bytes) -> list[str]:
    return [line for line in text.decode().split("\n") if line.strip()]


def read_lines(path: Path) -> list[str]:
    return lines_of(read_text(path))


def read_documents(path: Path) -> list[str]:
    """Blank lines end them. A text with none is cut into documents of 100 lines."""
    text = read_text(path)
    documents = [each for each in text.decode().split("\n\n") if each.strip()]
    return documents if len(documents) > 1 else list(map("\n".join, batches(lines_of(text), 100)))


def import_tokenizers_below_1() -> Any:
    """That release is installed apart, since it clashes with the peer."""
    sys.path.insert(0, str(Path(sys.prefix, "apart/trainer")))
    return importlib.import_module("tokenizers")


def batches(items: list[str], size: int) -> list[list[str]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def pairs(lines: list[str], batch_size: int) -> dict[str, list[list[str]]]:
    """Returns full batches of pairs of two-sentence texts. No sentence is used twice."""
    usable = len(lines) - len(lines) % (4 * batch_size)
    texts = [" ".join(two) for two in itertools.islice(itertools.pairwise(lines), 0, usable, 2)]
    return {"text_a": batches(texts[0::2], batch_size), "text_b": batches(texts[1::2], batch_size)}


def by_script(lines: list[str]) -> dict[str, list[str]]:
    """Groups lines by the script of most of their letters, leaving out scripts that are rare."""
    groups = collections.defaultdict(list)
    for line in lines:
        scripts = [unicodedata.name(c, "?").split()[0].title() for c in line[::4] if c.isalpha()]
        groups[max(scripts, key=scripts.count, default="?")].append(line)
    return {name: group for name, group in sorted(groups.items()) if len(group) > len(lines) / 50}
