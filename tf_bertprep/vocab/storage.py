"""Saves a vocabulary, or refuses if it would load as another."""

import dataclasses
import itertools
import os
from collections.abc import Sequence

from tf_bertprep._base import arguments, file_system
from tf_bertprep.vocab import json_formats, sources, text_format
from tf_bertprep.vocab.options import Options


def save(path: str, tokens: Sequence[str], options: Options) -> None:
    path = os.path.expanduser(path)
    text = _render_exactly(tokens)
    if path.lower().endswith(".txt"):
        _check_options_survive(path, tokens, options)
        file_system.make_folder(os.path.dirname(path) or os.curdir)
        file_system.write_text(path, text)
        return
    if path.lower().endswith(".json"):
        raise ValueError(f"path={path!r} names a JSON file; pass a folder or a .txt file.")
    config = os.path.join(path, sources.CONFIG_FILE)
    existing = json_formats.read_object(config) if file_system.exists(config) else {}
    file_system.make_folder(path)
    # The config goes first: tokens without it would load, with other options.
    file_system.write_text(config, json_formats.render_config(options, existing))
    file_system.write_text(os.path.join(path, sources.VOCAB_FILE), text)


def _render_exactly(tokens: Sequence[str]) -> str:
    text = text_format.render(tokens)
    reloaded = text_format.parse(text.removeprefix("\ufeff"), "The file to be saved")
    for index, (token, back) in enumerate(itertools.zip_longest(tokens, reloaded)):
        if token != back:
            raise ValueError(
                f"tokens[{index}]={arguments.describe(token)} would not survive in a text file, "
                "which drops a BOM, spaces around a token and blank lines at the end; rename it."
            )
    return text


def _check_options_survive(path: str, tokens: Sequence[str], options: Options) -> None:
    reloaded = dataclasses.asdict(Options.resolve(tokens, **sources.settings_beside(path, tokens)))
    lost = [f"{k}={v!r}" for k, v in dataclasses.asdict(options).items() if reloaded[k] != v]
    if lost:
        raise ValueError(
            f"{path} would hold the tokens alone, and load without {', '.join(lost)}; "
            "save to a folder to keep the options."
        )
