"""The three ops that take a group of blocks to model inputs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep._base.types import ModelInputs, TensorLike
from tf_bertprep.corpus.examples.stages import Spares, Stages
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels


class Group(NamedTuple):
    texts: tf.Tensor
    files: tf.Tensor  # For each text, the number of its file.
    offsets: tf.Tensor  # And its place there.
    are_records: tf.Tensor  # Whether each text is a whole document.


class Documents(NamedTuple):
    ids: tf.Tensor
    sentence_splits: tf.Tensor
    document_splits: tf.Tensor
    start_files: tf.Tensor
    start_offsets: tf.Tensor
    is_continued: tf.Tensor  # The document may have begun in a block that is not in the group.


class Examples(NamedTuple):
    ids: tf.Tensor
    segment_splits: tf.Tensor
    pair_labels: tf.Tensor  # Empty unless they are pairs.


class GraphStages:
    def __init__(self, stages: Stages, spares: Spares, file_names: Sequence[str]) -> None:
        self.vocab, self.options, self._recipe = stages.vocab, stages.options, stages.recipe
        self._arrange = stages.arrange
        self._spares = spares
        self._file_names = list(map(os.fsencode, file_names))
        self._segment_count = self.options.segment_count

    def read(self, group: Group) -> Documents:
        splits = [self.options.splits_sentences(of_records) for of_records in (True, False)]
        outputs = kernels().bertprep_read_documents(
            **group._asdict(),
            file_names=tf.gather(self._file_names, group.files),
            split_sentences=tf.where(group.are_records, *splits),
            documents=self.options.documents,
            skip_line_tails=self.options.skips_line_tails,
            **tensors.vocab_arguments(self.vocab._encoded),
        )
        return Documents(*(tensors.shaped(output, [None]) for output in outputs))

    def pack(self, documents: Documents, key: tf.Tensor) -> Examples:
        """The families and the choices of spares are those of cc/core/packing/text_group.h."""
        spares, (second_file, second_offset) = self._spares, self._spares.second_start
        files, offsets = documents.start_files, documents.start_offsets
        starts_family = ~documents.is_continued | (files != tf.roll(files, 1, 0))
        is_in_first = (files < second_file) | ((files == second_file) & (offsets < second_offset))
        *examples, _ = kernels().bertprep_pack_examples(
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
            max_seq_length=self.options.packed_length(self.vocab),
            short_seq_rate=tensors.decimal(self.options.short_seq_rate),
            shuffle=self.options.shuffle,
        )
        return Examples(*(tensors.shaped(part, [None]) for part in examples))

    def count(self, examples: Examples) -> tf.Tensor:
        return (tf.size(examples.segment_splits, tf.int64) - 1) // self._segment_count

    def slice(self, examples: Examples, begin: TensorLike, size: int) -> Examples:
        first, last = begin * self._segment_count, (begin + size) * self._segment_count
        splits = examples.segment_splits[first : last + 1]
        ids = examples.ids[splits[0] : splits[-1]]
        return Examples(ids, splits - splits[0], examples.pair_labels[begin : begin + size])

    def pad_and_mask(self, examples: Examples, key: tf.Tensor) -> ModelInputs:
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
            **tensors.masking_attributes(self._recipe.mask_options),
        )
        outputs = {k: tensors.shaped(v, [None, widths[k]]) for k, v in outputs._asdict().items()}
        if self._segment_count == 2:
            outputs["pair_labels"] = tf.cast(examples.pair_labels, layout.dtype)
        return self._arrange(outputs)
