"""Finds and parses the files of one checkpoint, in a folder, on the hub or in memory."""

import functools
import json
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import msgspec

from tf_bertprep._base import file_system
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, text_format
from tf_bertprep.vocab.json_formats import CONFIG_FILE, MODEL_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.readers.config_json import SIDES, Config
from tf_bertprep.vocab.readers.tokenizer_json import TokenizerFile

# Maps a file name to the file's path, or to None if the checkpoint has no such file.
Finder = Callable[[str], str | None]
Layout = TypeVar("Layout")

# The names of sentence-transformers' config file. The first one that exists is used.
SENTENCE_FILES = tuple(
    f"sentence_{name}_config.json"
    for name in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
)
PROMPTS_FILE = "config_sentence_transformers.json"


class ModelConfig(msgspec.Struct):
    """The keys of config.json that affect the model's inputs."""

    model_type: str | None = None
    tokenizer_class: str | None = None
    max_position_embeddings: float | None = None
    pad_token_id: int | None = None


class SentenceConfig(msgspec.Struct):
    """The settings with which sentence-transformers overrides the tokenizer that it loads."""

    max_seq_length: float | None = None
    do_lower_case: bool | None = None
    # Overrides for tokenizer_config.json. The key's name depends on the library's release.
    tokenizer_args: dict[str, Json] | None = None
    processor_kwargs: dict[str, Json] | None = None


class Files:
    """The files of one checkpoint. Each is found and parsed at most once.

    Args:
        name: The source as the user gave it, for messages.
        find: Maps a file's name to its path, or to None.
        contents, lines: Files that are already in memory: JSON by name, and vocab.txt's tokens.
    """

    def __init__(
        self,
        name: str,
        find: Finder,
        contents: Mapping[str, dict[str, Json]] | None = None,
        lines: list[str] | None = None,
    ) -> None:
        self.name, self.find = name, functools.cache(find)
        self._contents, self._lines = dict(contents or {}), lines

    def without(self, names: Collection[str]) -> "Files":
        contents = {name: each for name, each in self._contents.items() if name not in names}
        return Files(
            self.name, lambda n: None if n in names else self.find(n), contents, self._lines
        )

    def path(self, name: str) -> str:
        """Returns the file's path for error messages, or the checkpoint's name if there is none."""
        return self.find(name) or self.name

    def json(self, name: str) -> dict[str, Json]:
        """Returns the parsed JSON file, or an empty dict if the checkpoint has no such file."""
        if name not in self._contents and (path := self.find(name)):
            self._contents[name] = json_formats.read_object(path)
        return self._contents.get(name, {})

    def typed(self, name: str, layout: type[Layout]) -> Layout:
        values = self.json(name)
        with json_formats.expecting_layout(self.path(name)):
            return msgspec.convert(values, layout)

    @cached
    def lines(self) -> list[str] | None:
        """The tokens of vocab.txt, or None if the checkpoint has no such file."""
        path = self.find(VOCAB_FILE)
        return self._lines or (text_format.read(path) if path else None)

    @cached
    def tokenizer(self) -> TokenizerFile | None:
        if TOKENIZER_FILE not in self._contents and not self.find(TOKENIZER_FILE):
            return None
        return TokenizerFile.of(self.json(TOKENIZER_FILE), self.path(TOKENIZER_FILE))

    @cached
    def config(self) -> Config:
        overrides = self.sentence.processor_kwargs or self.sentence.tokenizer_args or {}
        return Config.of(self.json(CONFIG_FILE) | overrides, self.path(CONFIG_FILE))

    @cached
    def model(self) -> ModelConfig:
        return self.typed(MODEL_FILE, ModelConfig)

    @cached
    def sentence(self) -> SentenceConfig:
        name = next(filter(self.json, SENTENCE_FILES), None)
        return self.typed(name, SentenceConfig) if name else SentenceConfig()


def sparing(find: Finder) -> Finder:
    """Wraps a function that finds files on the hub, where each lookup is a slow request.

    The rarer files of sentence-transformers are looked up only if the model has a modules.json.
    """
    find = functools.cache(find)
    rare = (*SENTENCE_FILES[1:], PROMPTS_FILE)
    return lambda name: None if name in rare and not find("modules.json") else find(name)


def in_folder(folder: str, query: str = "") -> Finder:
    def find(name: str) -> str | None:
        path = os.path.join(folder, name) + query
        return path if file_system.exists(path) else None

    return find


def of_tokenizer(tokenizer: Any) -> Files:
    """Captures the current state of a transformers tokenizer object as in-memory files."""
    kind = type(tokenizer).__name__
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(f"A {kind} runs in Python, and has no tokenizer.json that describes it.")
    settings = ("model_max_length", "model_input_names", "split_special_tokens", *SIDES)
    config = tokenizer.special_tokens_map | {name: getattr(tokenizer, name) for name in settings}
    pipeline = json.loads(tokenizer.backend_tokenizer.to_str())
    name = str(tokenizer.name_or_path) or f"The {kind}"
    return Files(name, lambda _: None, {CONFIG_FILE: config, TOKENIZER_FILE: pipeline})
