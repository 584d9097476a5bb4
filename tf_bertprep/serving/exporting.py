"""The public functions `export` and `export_model`."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unpack
from tf_bertprep._rows.fine_tuning import PreprocessOptions, RowKeywords
from tf_bertprep.ops.portable.tokenizer import require_portable
from tf_bertprep.serving import (
    hub_model,
    model_functions,
    samples,
    signatures,
    warm_up,
    whole_model,
)
from tf_bertprep.serving.model_folder import ModelFolder
from tf_bertprep.vocab import VocabLike, as_vocab


@PreprocessOptions.keywords()
def export(
    vocab: VocabLike,
    path: str | os.PathLike[str],
    *,
    portable: bool = True,
    **options: Unpack[RowKeywords],
) -> None:
    """Writes a SavedModel with the interface of TF Hub's BERT preprocessing models.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        path: A folder that is new, empty, or an unmodified export. A failure leaves it unchanged.
        portable: Whether to use only stock TensorFlow ops, so that any server can run the model.
            False uses the custom kernels, which are faster but must be loaded or linked into the
            server. BPE on characters, such as mmBERT's, needs them.
        **options: As in `bert_preprocess`, but the default padding is always "max_length". The
            signatures take split words as one string with spaces between them. They put windows on
            a second axis, at most `max_windows` or else 16, and with windows give `truncated`.
            `text_keys` names the features of the signature `examples`, by default "text".

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea"], folder, max_seq_length=4)
    ...     tf.saved_model.load(folder)(["Tea"])["input_word_ids"].numpy().tolist()
    [[2, 4, 3, 0]]
    """
    folder = ModelFolder(path)
    folder.check_replaceable()
    portable = arguments.flag("portable", portable)
    known, rows = as_vocab(vocab), PreprocessOptions(**options)
    if portable:
        require_portable(known)
    preprocessing = signatures.Preprocessing(known, rows, portable)
    served = signatures.build(preprocessing)
    requests = signatures.warm_up_requests(preprocessing.text_keys)
    with _saved(hub_model.build(preprocessing), served, requests) as scratch:
        signatures.share_tensors(scratch)
        folder.write(scratch, portable)


def export_model(
    model: Any, path: str | os.PathLike[str], *, portable: bool = True, sample: Any = None
) -> None:
    """Writes a model that takes raw text as a SavedModel that is ready for a server.

    Each input and output must be a dense tensor with one row for each example. A server batches the
    requests of several clients, so a text that is too long to stay whole is truncated, and does not
    fail the batch. If an output has a value for each token, padding defaults to "max_length".

    Args:
        model: A Keras model, or a `tf.Module`. Its call becomes the signature `serving_default`,
            and any `tf.function` of a module that has an `input_signature` becomes another. A task
            of keras-hub with a `BertPreprocessor` takes `text`, and has the signature `pair` too.
        path: A folder that is new, empty, or an unmodified export. A failure leaves it unchanged.
        portable: Whether to refuse a model with this package's kernels, which a stock server lacks.
        sample: Real inputs on which to check the model. The first 32 examples also become the
            server's warm-up requests. It is a batch, or a tuple or dict with a batch for each
            input. The default is a few texts, with zeros for numeric inputs.

    >>> import tf_bertprep as bp
    >>> class Counter(tf.Module):
    ...     def __call__(self, text):
    ...         return {"pieces": bp.tokenize(["[UNK]"], text, portable=True).row_lengths()}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export_model(Counter(), folder)
    ...     tf.saved_model.load(folder)(["Tea, please"])["pieces"].numpy().tolist()
    [3]
    """
    folder = ModelFolder(path)
    folder.check_replaceable()
    portable = arguments.flag("portable", portable)
    functions = model_functions.functions_of(model)
    sample = samples.by_name(sample, functions)
    served, requests = {}, {}
    for name, function in functions.items():
        served[name], requests[name] = whole_model.checked(name, function, sample, portable)
    with _saved(whole_model.root_of(model, served), served, requests) as scratch:
        folder.write(scratch, portable)


@contextlib.contextmanager
def _saved(
    model: tf.Module, served: Mapping[str, Any], requests: Mapping[str, list[warm_up.Request]]
) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tf.saved_model.save(model, scratch, served)
            warm_up.write(Path(scratch), requests)
        except tf.errors.OpError as error:
            raise OSError(f"The model could not be written: {error.message}") from error
        yield Path(scratch)
