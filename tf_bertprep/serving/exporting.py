"""`export`."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import Extra, OffsetUnit, Padding, Windowing
from tf_bertprep.serving import hub_model
from tf_bertprep.serving.model_folder import ModelFolder
from tf_bertprep.vocab import VocabLike, as_vocab


def export(
    vocab: VocabLike,
    path: str | os.PathLike[str],
    *,
    max_seq_length: int | None = None,
    portable: bool = True,
    trim: Trim | None = None,
    padding: Padding = "max_length",
    pad_to_multiple_of: int | None = None,
    stride: int | None = None,
    is_split_into_words: bool = False,
    extras: Sequence[Extra] = (),
    offset_unit: OffsetUnit | None = None,
) -> None:
    """Writes a SavedModel with the interface of TF Hub's BERT preprocessing models.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        path: A folder that is new, empty, or an untouched export. A failure leaves it as it was.
        portable: Stock TensorFlow ops only, so that any server runs it. False uses the kernels,
            which are faster and must be loaded or linked in.
        max_seq_length, trim, padding, pad_to_multiple_of, stride, is_split_into_words, extras,
            offset_unit: As in `bert_preprocess`, for the model's call and its signatures.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea"], folder, max_seq_length=4)
    ...     tf.saved_model.load(folder)(["Tea"])["input_word_ids"].numpy().tolist()
    [[2, 4, 3, 0]]
    """
    folder = ModelFolder(path)
    folder.check_replaceable()
    portable = arguments.flag("portable", portable)
    vocab = as_vocab(vocab)
    trimming = Trimming.for_model(vocab, max_seq_length, trim)
    windowing = Windowing(
        padding=padding,
        pad_to_multiple_of=pad_to_multiple_of,
        stride=stride,
        is_split_into_words=is_split_into_words,
        extras=extras,
        offset_unit=offset_unit,
    )
    model, signatures = hub_model.build(vocab, trimming, windowing, portable)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tf.saved_model.save(model, scratch, signatures)
        except tf.errors.OpError as error:
            raise OSError(f"The model could not be written: {error.message}") from error
        files = (file for file in Path(scratch).rglob("*") if file.is_file())
        contents = {str(file.relative_to(scratch)): file.read_bytes() for file in files}
    folder.write(contents, portable)
