"""Implements `Vocab.load`: finds a vocabulary's files and chooses their reader.

The tool that wrote the files decides the default `rules` and which input settings are read. The
rules, Google's or Hugging Face's, decide how the tokens are read.
"""

import dataclasses
import os
import re
from typing import Any

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.messages import presenting_errors, warn
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import case
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import CONFIG_FILE, MODEL_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.readers import (
    added,
    config_json,
    google,
    keras_hub,
    model_inputs,
    older_files,
    saved,
    transformers,
)
from tf_bertprep.vocab.readers.files import (
    SENTENCE_FILES,
    Files,
    in_folder,
    of_tokenizer,
    sparing,
)

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_GOOGLES_RELEASE = re.compile(r"google-bert/.+|bert-(base|large)-[^/]+", re.IGNORECASE)
# Maps a file's suffix to the standard file that it is read as. Other suffixes mean vocab.txt.
_USUAL_NAMES = {
    ".json": TOKENIZER_FILE,
    **dict.fromkeys((".model", ".spm"), older_files.SENTENCEPIECE_FILES[0]),
}
_TOKEN_FILES = {VOCAB_FILE, TOKENIZER_FILE, *older_files.NAMES}


def is_tokenizer(source: Unchecked) -> bool:
    """Returns whether `source` is a tokenizer object of transformers or keras-hub."""
    return hasattr(source, "save_to_preset") or hasattr(source, "special_tokens_map")


@presenting_errors()
def read(
    source: Unchecked, rules: Rules | None, revision: str | None, subfolder: str | None
) -> Description:
    if is_tokenizer(source):
        if revision or subfolder:
            raise ValueError("revision= and subfolder= are for files, and source is a tokenizer.")
        is_keras_hubs = hasattr(source, "save_to_preset")
        return (keras_hub.of_tokenizer if is_keras_hubs else _of_tokenizer)(source, rules)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"source={arguments.describe(source)} is not a path, a name or a tokenizer of "
            "transformers or keras-hub; for a list of tokens, use Vocab(tokens)."
        )
    path = os.path.expanduser(source)
    if file_system.exists(path):
        if revision is not None:
            raise ValueError(
                f"revision={revision!r} is for the hub, and {path} is a path; drop it."
            )
        path = os.path.join(path, subfolder) if subfolder else path
        if file_system.is_folder(path):
            return _of_folder(path, rules)
        if file_system.exists(path):
            return _of_file(path, rules)
    elif isinstance(source, str) and _HUB_NAME.fullmatch(path) and not _is_file_name(path):
        # Imported late, since huggingface_hub is slow to import.
        from tf_bertprep.vocab.readers import hub

        with hub.HubRepository(path, revision, subfolder) as model:
            reader = _of_googles_release if _GOOGLES_RELEASE.fullmatch(path) else _of_checkpoint
            return reader(Files(path, sparing(model.find)), rules)
    raise FileNotFoundError(f"No vocabulary at {path!r}: there is no such file or folder.")


def is_token_file(path: str) -> bool:
    """Returns whether `path` is a file that would be read as a vocab.txt."""
    is_file = file_system.exists(path) and not file_system.is_folder(path)
    return is_file and _usual_name(path) == VOCAB_FILE


def with_lines(path: str, lines: list[str]) -> Description:
    """Returns what `read(path)` would give if that file held `lines`, without reading it."""
    return _of_token_file(_files_beside(path, lines), None)


def _is_file_name(path: str) -> bool:
    return path.lower().endswith((".txt", *_USUAL_NAMES))


def _usual_name(path: str) -> str:
    name = os.path.basename(file_system.split_query(path)[0])
    if name in (*_TOKEN_FILES, ids_only.FILE):
        return name
    return _USUAL_NAMES.get(os.path.splitext(name)[1].lower(), VOCAB_FILE)


def _files_beside(path: str, lines: list[str] | None = None) -> Files:
    """Returns the files of the checkpoint that `path` belongs to. The other files in its folder
    count only if `path` has a standard name, such as vocab.txt.
    """
    (address, query), usual = file_system.split_query(path), _usual_name(path)
    folder, name = os.path.split(address)
    others = in_folder(folder, query) if name == usual else lambda _: None
    return Files(path, lambda each: path if each == usual else others(each), lines=lines)


def _of_file(path: str, rules: Rules | None) -> Description:
    name, files = _usual_name(path), _files_beside(path)
    if name == ids_only.FILE:
        return saved.read_ids(path)
    if name == VOCAB_FILE:
        return _of_token_file(files, rules)
    bpe_files = {older_files.BPE_VOCAB_FILE, older_files.MERGES_FILE}
    return _of_checkpoint(files, rules, _TOKEN_FILES - (bpe_files if name in bpe_files else {name}))


def _of_folder(path: str, rules: Rules | None) -> Description:
    files = Files(path, in_folder(path))
    if not files.find(VOCAB_FILE):
        if ids := files.find(ids_only.FILE):
            return saved.read_ids(ids)
        return keras_hub.read(files, rules) or _of_checkpoint(files, rules)
    if files.find(ids_only.FILE):
        raise ValueError(f"{path} has both {ids_only.FILE} and {VOCAB_FILE}; name the one to read.")
    # Google's original checkpoints have a vocab.txt and none of these files.
    has_config = any(map(files.find, (CONFIG_FILE, TOKENIZER_FILE, MODEL_FILE, *SENTENCE_FILES)))
    return (_of_checkpoint if has_config else _of_token_file)(files, rules)


def _of_token_file(files: Files, rules: Rules | None) -> Description:
    """Reads a vocab.txt, under Google's rules by default, and ignores any maximum length in the
    files beside it.
    """
    if saved.is_ours(files):
        return _of_saved_vocab(files, rules)
    files = _report_unsupported_keys(files.without(SENTENCE_FILES))
    if rules == "huggingface":
        return transformers.read_beside_lines(files, files.lines or [])
    return google.read(files)


def _of_googles_release(files: Files, rules: Rules | None) -> Description:
    """Reads one of Google's BERT models from the hub. Under Google's rules the case is inferred
    from the tokens, since Hugging Face's config is wrong about it for the Chinese model.
    """
    files = _report_unsupported_keys(files.without(SENTENCE_FILES))
    if rules == "huggingface":
        return transformers.read(files)
    description = google.read(files)
    return description.with_options(lower_case=case.looks_uncased(description.table.tokens))


def _of_checkpoint(
    files: Files, rules: Rules | None, hidden: set[str] | None = None
) -> Description:
    """Reads a Hugging Face checkpoint. `hidden` lists the token files to ignore, because the user
    named a different one.
    """
    is_ours, files = saved.is_ours(files), files.without(hidden or ())
    if is_ours:
        return _of_saved_vocab(files, rules)
    _report_unsupported_keys(files, refuses_left=rules is None)
    description = google.read(files) if rules == "google" else transformers.read(files)
    text = description.model.options
    if files.sentence.do_lower_case and not text.lower_case:
        description = description.with_options(lower_case=True, strip_accents=text.strip_accents)
    return description.with_spec(model_inputs.read(files, description))


def _of_saved_vocab(files: Files, rules: Rules | None) -> Description:
    """Reads what `Vocab.save` wrote. Its config is complete, so leftover files of other tools in
    the folder are ignored.
    """
    own = _report_unsupported_keys(files.without({*SENTENCE_FILES, added.SPECIAL_TOKENS_FILE}))
    saved_rules = saved.rules_of(files)
    description = google.read(own) if (rules or saved_rules) == "google" else transformers.read(own)
    if saved_rules == description.model.options.rules == "huggingface":
        description = description.with_options(**saved.options_of(own))
    return description.with_spec(saved.spec_of(files, description))


def _of_tokenizer(tokenizer: Any, rules: Rules | None) -> Description:
    description = _of_checkpoint(of_tokenizer(tokenizer), rules)
    is_distilled = type(tokenizer).__name__.startswith("DistilBert")
    has_segments = description.table.template.number_segments and not is_distilled
    spec = dataclasses.replace(description.spec, backbone_takes_segments=has_segments)
    return description.with_spec(spec)


def _report_unsupported_keys(files: Files, refuses_left: bool = False) -> Files:
    """Warns of each config key that asks for behaviour that this package lacks. With
    `refuses_left`, padding or truncation on the left is an error.
    """
    for key in files.config.unsupported_keys:
        if refuses_left and key in config_json.SIDES:
            raise ValueError(
                f"{files.config.path} puts {key} on the left, and rows are cut and padded on the "
                "right; to accept that, pass rules='huggingface'."
            )
        warn(f"{files.config.path}: {key} is not used; text is split and padded as in BERT.")
    return files
