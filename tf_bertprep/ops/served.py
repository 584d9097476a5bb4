"""Tells `bert_preprocess` that it is being traced for a serving signature.

A server batches requests, so a text that is too long is then truncated and never fails its batch.
"""

import contextlib
import contextvars
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import Unchecked
from tf_bertprep._rows.fine_tuning import FineTuningJob, fine_tuning_job
from tf_bertprep.vocab import Vocab

# The name scope of ops that can fail on a long text. An export looks for it, to detect a function
# that was traced before the export.
MAY_FAIL = "text_must_stay_whole"


@dataclasses.dataclass
class Signature:
    """The state of one signature's trace: a setting for `bert_preprocess`, and a record of its
    calls.
    """

    has_full_width: bool = False  # If true, padding defaults to "max_length".
    has_default_buckets: bool = False
    window_length: int = 0  # The largest `max_seq_length` among the calls that have a stride.


_signature: contextvars.ContextVar[Signature | None] = contextvars.ContextVar(
    "signature", default=None
)


@contextlib.contextmanager
def tracing(signature: Signature) -> Iterator[None]:
    token = _signature.set(signature)
    try:
        yield
    finally:
        _signature.reset(token)


def job_of(
    vocab: Vocab, segment_count: int, is_batch: bool, options: Mapping[str, Unchecked]
) -> FineTuningJob:
    """Builds the job for a call of `bert_preprocess`, and records it in the signature being traced.

    A single text is padded to the full width by default, since a dataset may batch its row later.
    """
    signature = _signature.get()
    if options.get("padding") is None and (
        not is_batch or (signature and signature.has_full_width)
    ):
        options = {**options, "padding": "max_length"}
    job = fine_tuning_job(vocab, segment_count, signature is not None, **options)
    if signature:
        signature.has_default_buckets |= job.has_default_buckets
        if job.windowing.stride is not None:
            length = job.recipe.trimming.max_seq_length
            signature.window_length = max(signature.window_length, length)
    return job


def scope_of(job: FineTuningJob) -> Any:
    may_fail = job.keeps_text_whole and job.query_cut is None
    return tf.name_scope(MAY_FAIL) if may_fail else contextlib.nullcontext()
