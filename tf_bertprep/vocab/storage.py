"""Saves a vocabulary, or refuses if it would load as another."""

import itertools
import os
from collections.abc import Sequence

from tf_bertprep._base import arguments, file_system
from tf_bertprep.vocab import json_formats, text_format
from tf_bertprep.vocab.added_tokens import SPECIAL, Traits
from tf_bertprep.vocab.json_formats import Entry
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.options import Options
from tf_bertprep.vocab.readers import config_json, sources, tokenizer_json
from tf_bertprep.vocab.readers.transformers import CONFIG_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.spec import ModelSpec
from tf_bertprep.vocab.tokens import ids_of


def save(
    path: str, tokens: Sequence[str], options: Options, traits: Traits, model: ModelSpec
) -> None:
    path = os.path.expanduser(path)
    if traits.ids_only and path.lower().endswith((".txt", ".json")):
        raise ValueError(f"path={path!r} names a file, and this is not WordPiece; pass a folder.")
    if traits.ids_only and not traits.other:
        ids_only.save(path, tokens, options, traits)
        return
    text = "" if traits.other else _render_exactly(tokens[: traits.wordpiece_size])
    if path.lower().endswith(".txt"):
        _check_options_survive(path, tokens, options, traits, model)
        file_system.make_folder(os.path.dirname(path) or os.curdir)
        file_system.write_text(path, text)
        return
    if path.lower().endswith(".json"):
        raise ValueError(f"path={path!r} names a JSON file; pass a folder or a .txt file.")
    config, ids = os.path.join(path, CONFIG_FILE), ids_of(tokens)
    flags = {ids[token]: SPECIAL for token in options.five if token in ids} | dict(traits.added)
    added = {id_: Entry(tokens[id_], flags[id_]) for id_ in sorted(flags)}
    existing = json_formats.read_object(config) if file_system.exists(config) else {}
    with json_formats.expecting_layout(config):
        settings = config_json.describe(options, traits, model, added, existing)
    # The config goes first: tokens without it would load, with other options.
    texts = {CONFIG_FILE: json_formats.render(dict(sorted(settings.items())))}
    if traits.other:
        texts[TOKENIZER_FILE] = traits.other.description
    else:
        description = tokenizer_json.describe(tokens, options, traits, added)
        texts |= {TOKENIZER_FILE: json_formats.render(description), VOCAB_FILE: text}
    file_system.make_folder(path)
    for name, each in texts.items():
        file_system.write_text(os.path.join(path, name), each)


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


def _check_options_survive(
    path: str, tokens: Sequence[str], options: Options, traits: Traits, model: ModelSpec
) -> None:
    loaded = sources.with_tokens(path, list(tokens[: traits.wordpiece_size]))
    reloaded = vars(Options.resolve(loaded.tokens, **loaded.settings))
    lost = [f"{k}={v!r}" for k, v in vars(options).items() if reloaded[k] != v]
    if (loaded.tokens, loaded.traits) != (list(tokens), traits):
        lost.append("its own added tokens and template")
    if loaded.model != model:
        lost.append("what its model states about rows")
    if lost:
        raise ValueError(
            f"{path} would hold the tokens alone, and load without {', '.join(lost)}; "
            "save to a folder to keep the options."
        )
