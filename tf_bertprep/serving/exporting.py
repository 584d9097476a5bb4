"""`export`."""

import json
import os
import uuid

import tensorflow as tf

from tf_bertprep import _arguments, _files
from tf_bertprep.serving import hub_model
from tf_bertprep.vocab import VocabLike, as_vocab

_FORMAT_VERSION = 1
_MARKER = os.path.join("assets.extra", "tf_bertprep.json")
_MODEL_ENTRIES = {"assets", "assets.extra", "fingerprint.pb", "saved_model.pb", "variables"}


def export(
    vocab: VocabLike,
    path: str | os.PathLike[str],
    *,
    max_seq_length: int = 128,
    portable: bool = True,
) -> None:
    """Writes a SavedModel with the interface of TF Hub's BERT preprocessing models.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        path: A folder that is new, empty, or an earlier export. It changes whole or not at all.
        max_seq_length: The length of a row, special tokens included.
        portable: Stock TensorFlow ops only, so that any server runs it. False uses the kernels,
            which are faster and must be loaded or linked in.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea"], folder, max_seq_length=4)
    ...     tf.saved_model.load(folder)(["Tea"])["input_word_ids"].numpy().tolist()
    [[2, 4, 3, 0]]
    """
    path = _files.absolute(path).rstrip("/") or "/"
    path = path if _files.is_url(path) else os.path.realpath(path)
    _check_replaceable(path)
    portable = _arguments.flag("portable", portable)
    model, signatures = hub_model.build(as_vocab(vocab), max_seq_length, portable)

    # Hidden, and not a number, so that a server watching the parent takes neither for a version.
    parent, name = os.path.split(path)
    new, old = (os.path.join(parent, f".{name}.{uuid.uuid4().hex}.{end}") for end in ("new", "old"))
    try:
        _save(model, signatures, new, {"format": _FORMAT_VERSION, "portable": portable})
        if _files.exists(path):
            _files.rename(path, old)
        _files.rename(new, path)
    finally:
        if _files.exists(old) and not _files.exists(path):
            _files.rename(old, path)
        _files.remove(old)
        _files.remove(new)


def _check_replaceable(path: str) -> None:
    if not _files.exists(path):
        return
    if not _files.is_folder(path):
        raise FileExistsError(f"{path} is a file; choose a new or empty folder.")
    entries = set(_files.names_in(path))
    if entries and not (entries <= _MODEL_ENTRIES and _files.exists(os.path.join(path, _MARKER))):
        raise FileExistsError(f"{path} holds other files; choose a new or empty folder.")


def _save(model: tf.Module, signatures: object, path: str, description: object) -> None:
    marker = os.path.join(path, _MARKER)
    _files.make_folder(os.path.dirname(marker))
    _files.write_text(marker, json.dumps(description) + "\n")
    try:
        tf.saved_model.save(model, path, signatures)
    except tf.errors.OpError as error:
        raise OSError(f"The model could not be written: {error.message}") from error
