"""The three ops that take a group of blocks to model inputs."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.vocab import Vocab


class Documents(NamedTuple):
    ids: tf.Tensor
    sentence_splits: tf.Tensor
    document_splits: tf.Tensor
    start_files: tf.Tensor
    start_offsets: tf.Tensor
    is_continued: tf.Tensor  # The document may have begun in a block that is not in the group.


class Spares(NamedTuple):
    """The corpus's first two documents: random partners for a group that holds only one."""

    ids: Sequence[int] = ()
    sentence_splits: Sequence[int] = (0,)
    document_splits: Sequence[int] = (0,)
    second_file: int = 0
    second_offset: int = 0


class Examples(NamedTuple):
    ids: tf.Tensor
    segment_splits: tf.Tensor
    is_random_next: tf.Tensor  # Empty unless they are pairs.


class Stages:
    def __init__(self, vocab: Vocab, options: Options, file_names: Sequence[str]) -> None:
        self.vocab = vocab
        self.options = options
        self._file_names = list(map(os.fsencode, file_names))
        self._recipe = options.recipe(vocab)
        self._segment_count = options.segment_count

    def read(self, group: Group) -> Documents:
        splits = [self.options.splits_sentences(of_records) for of_records in (True, False)]
        outputs = kernels().bertprep_read_documents(
            **group._asdict(),
            file_names=tf.gather(self._file_names, group.files),
            split_sentences=tf.where(group.are_records, *splits),
            documents=self.options.documents,
            skip_line_tails=self.options.strategy == "lines" and not self.options.split_sentences,
            **tensors.vocab_arguments(self.vocab._encoded),
        )
        return Documents(*(tensors.shaped(output, [None]) for output in outputs))

    def pack(self, documents: Documents, spares: Spares, key: Any) -> tuple[Examples, tf.Tensor]:
        """Returns the examples, and how many of the documents' ids they keep."""
        files, offsets = documents.start_files, documents.start_offsets
        starts_family = ~documents.is_continued | (files != tf.roll(files, 1, 0))
        is_in_first = (files < spares.second_file) | (
            (files == spares.second_file) & (offsets < spares.second_offset)
        )
        *examples, kept = kernels().bertprep_pack_examples(
            key=key,
            sep_id=self.vocab.sep_id,
            ids=documents.ids,
            sentence_splits=documents.sentence_splits,
            document_splits=documents.document_splits,
            families=tf.cumsum(tf.cast(starts_family, tf.int64)),
            spare_ids=spares.ids,
            spare_sentence_splits=spares.sentence_splits,
            spare_document_splits=spares.document_splits,
            spare_choices=tf.cast(is_in_first, tf.int64),
            strategy=self.options.strategy,
            max_seq_length=self.options.max_seq_length,
            short_seq_rate=tensors.decimal(self.options.short_seq_rate),
            shuffle=self.options.shuffle,
        )
        return Examples(*(tensors.shaped(part, [None]) for part in examples)), kept

    def count(self, examples: Examples) -> tf.Tensor:
        return (tf.size(examples.segment_splits, tf.int64) - 1) // self._segment_count

    def slice(self, examples: Examples, begin: Any, size: int) -> Examples:
        first, last = begin * self._segment_count, (begin + size) * self._segment_count
        splits = examples.segment_splits[first : last + 1]
        ids = examples.ids[splits[0] : splits[-1]]
        return Examples(ids, splits - splits[0], examples.is_random_next[begin : begin + size])

    def pad_and_mask(self, examples: Examples, key: tf.Tensor) -> Any:
        """Returns a batch in the layout. The masks are those of `bert_pretrain_preprocess`."""
        layout, widths = self._recipe.layout, self._recipe.widths
        outputs = kernels().bertprep_pad_and_mask(
            packed_ids=examples.ids,
            segment_splits=examples.segment_splits,
            segment_count=self._segment_count,
            T=layout.dtype,
            max_seq_length=self.options.max_seq_length,
            **tensors.vocab_arguments(self.vocab._encoded),
            **tensors.seed_arguments(key[0], key[1]),
            **tensors.masking_attributes(self._recipe),
        )
        outputs = {k: tensors.shaped(v, [None, widths[k]]) for k, v in outputs._asdict().items()}
        labels = {layout.pair_label_key: tf.cast(examples.is_random_next, layout.dtype)}
        return layout.arrange(outputs, labels if self._segment_count == 2 else {})
