"""Rows in a signature. A server joins requests, so no text there may fail the batch it is in."""

import contextlib
import contextvars
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import Unchecked
from tf_bertprep._rows.fine_tuning import FineTuningJob, fine_tuning_job
from tf_bertprep.vocab import Vocab

# The name scope of rows that a long text can fail, by which an export finds an earlier trace.
MAY_FAIL = "text_must_stay_whole"


@dataclasses.dataclass
class Signature:
    """What holds for the calls of `bert_preprocess` in one trace, and what they were."""

    has_full_width: bool = False  # The default padding is then "max_length".
    has_default_buckets: bool = False
    window_length: int = 0  # The longest `max_seq_length` of a call with a stride.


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
    """A lone text has the full width by default, since a dataset may batch its row afterwards."""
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
