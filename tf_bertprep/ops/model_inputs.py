"""Text to model inputs, in one op."""

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, TextLike, Unpack
from tf_bertprep._rows.features import Features, refuse_unzipped
from tf_bertprep._rows.fine_tuning import FineTuning, FineTuningKeywords
from tf_bertprep._rows.pretraining import (
    Pretraining,
    PretrainingJob,
    PretrainingKeywords,
    pretraining_job,
)
from tf_bertprep.ops import served, tensors
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.examples import TensorExamples, row_arguments
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.masking import masked
from tf_bertprep.ops.segments import Texts, dense_texts
from tf_bertprep.vocab import VocabLike, as_vocab


@tensors.plain_python
@FineTuning.keywords()
def bert_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    labels: Labels = None,
    sample_weight: Labels = None,
    *,
    portable: bool = False,
    **options: Unpack[FineTuningKeywords],
) -> ModelInputs:
    """Returns padded rows of `[CLS] a [SEP] b [SEP]`, for fine-tuning and inference.

    Given `labels`, returns `(inputs, labels[, sample_weight])`, ready for `fit`. The arguments are
    those of `bert_pretrain_preprocess`, and:

    Args:
        max_seq_length: By default the length that the vocabulary's checkpoint states, or else 128.
        trim: By default "longest_first" for a model of transformers, or else "round_robin".
        padding: By default "bucket" where the length is the checkpoint's. It is "max_length" for
            any other length, and for a lone text, whose row a dataset may batch afterwards.
        portable: Whether to use stock TensorFlow ops only, which are slower but run on any server.
        stride: Spreads a long text over several rows, which overlap by this many pieces. The text
            that is spread is the first under `trim="only_first"`, and otherwise the last. The other
            texts are in every row, cut to half of the row if they leave too little room.
            `example_index` gives each row's example. Labels and other keys are repeated to match.
        max_query_length: With `stride`, the most pieces that each repeated text keeps.
        max_windows: With `stride`, the most rows of an example. Text beyond them is lost.
        prefix: A text such as "query: ", which is tokenized together with the first text, and
            begins each row (window) that `stride` makes of that text. Offsets and word ids still
            index the text itself. By default the default prompt of a sentence-transformers model;
            "" is none.
        is_split_into_words: Whether each text is a list, or a ragged row, of words.
        extras: Any of "offsets", "word_ids" and "sequence_ids", as further outputs. Where there
            is no text, offsets are zeros and the others -1. "truncated" adds, for each row,
            1 if its example has lost text and otherwise 0.
        offset_unit: "byte", the default, or "char".
        label_type: "example" leaves labels as they are. "word" takes a label for each split word of
            the last text, and returns one for each token, with weights that are 1 at each word's
            first piece, unless its label is negative. "span" takes `[start, end)` in characters of
            the last text, and returns each row's first and last token of it, or `[0, 0]` where the
            row lacks part of it. `[-1, -1]` and `[0, 0]` are no answer.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "time"]
    >>> inputs = bert_preprocess(vocab, ("tea", "time"), max_seq_length=6)
    >>> inputs["input_word_ids"].numpy().tolist()
    [2, 4, 3, 5, 3, 0]
    """
    split = Features.of(features, None, options.get("text_keys"))
    refuse_unzipped(features, labels)
    are_words = arguments.flag("is_split_into_words", options.get("is_split_into_words", False))
    texts = Texts.of(split.texts, are_words)
    job = served.job_of(as_vocab(vocab), len(split.texts), bool(texts.batch), options)
    examples = TensorExamples(job, texts, arguments.flag("portable", portable))
    with served.scope_of(job):
        return job.run(examples, split.passed_through, labels, sample_weight)


@tensors.plain_python
@Pretraining.keywords()
def bert_pretrain_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    text_b: TextLike = None,
    *,
    seed: int | tf.Tensor | None = None,
    epoch: int | tf.Tensor = 0,
    **options: Unpack[PretrainingKeywords],
) -> ModelInputs:
    """Tokenizes, trims, joins, masks and pads text for BERT's pre-training, in one op.

    As in a corpus, a `[MASK]` or `[SEP]` typed in a text is text, unless the vocabulary was given
    `keep_special_tokens`.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        features: One text, a tuple of texts, or a dict with `text_a` and perhaps `text_b`,
            whose other keys pass through. Each text is a scalar, `[batch]` or `[batch, 1]`.
            A scalar or a batch of one is repeated beside a longer batch.
        text_b: The second text, as `Dataset.map` passes it when it unpacks a pair.
        max_seq_length: The length of a row, special tokens included.
        max_predictions: By default `ceil(max_seq_length * mask_rate)`.
        mask_rate: The share of a row to predict; at least one position unless it is 0.
            A scalar tensor may change from call to call. It needs `max_predictions`, except in
            the layout "huggingface".
        mask_token_rate: The share of those positions that becomes `[MASK]`. By default 0.8, or
            what `random_token_rate` leaves.
        random_token_rate: The share that becomes a random token. By default 0.1, or what
            `mask_token_rate` leaves. The rest stay as they are.
        whole_word: Whether to choose all of a word's pieces or none.
        span_lengths: The weights of spans of 1, 2, ... pieces, or of words with `whole_word`.
        segmented: With `whole_word`, whether only spaces and punctuation end words. It is for
            Chinese, Japanese or Thai that has been given spaces between its words.
        trim: "round_robin", "waterfall" or "shrink_longest"; or as in transformers,
            "longest_first", "only_first" or "only_second".
        text_keys: The keys of `features` that hold the texts, in order.
        layout: "tf", "google", "keras_hub" or "huggingface": the outputs' names and types.
        seed: None gives new masks on every call. With a seed, a row's masks depend on the seed,
            the epoch and that row's ids alone.
        epoch: A fixed `seed` needs a changing `epoch` for the masks to change.
        padding: "max_length", the default; "longest", for rows as wide as the batch's longest; or
            "bucket", for the first of 8, 16, 24, 32, 48, 64, 96, 128 and so on that holds it.
        pad_to_multiple_of: Rounds that width up. It must divide `max_seq_length`.

    >>> import functools
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> dataset = tf.data.Dataset.from_tensor_slices(["tea", "more tea"]).batch(2)
    >>> dataset = dataset.map(functools.partial(bert_pretrain_preprocess, vocab))
    >>> next(iter(dataset))["masked_lm_positions"][:, 0].numpy().tolist()
    [1, 2]
    """
    split = Features.of(features, text_b, options.get("text_keys"))
    refuse_unzipped(features, None)
    job = pretraining_job(as_vocab(vocab), len(split.texts), **options)
    texts, batch = dense_texts(split.texts)
    outputs = {
        name: tensors.shaped(output, None if batch is None else (*batch, job.recipe.widths[name]))
        for name, output in _masked_rows(job, texts, seed, epoch).items()
    }
    return job.arrange(TENSORFLOW, outputs, split.passed_through)


def _masked_rows(
    job: PretrainingJob,
    texts: list[tf.Tensor],
    seed: int | tf.Tensor | None,
    epoch: int | tf.Tensor,
) -> dict[str, tf.Tensor]:
    recipe, masking = job.recipe, job.options
    if masking.has_fixed_rate:
        outputs = kernels().bertprep_pretrain_preprocess(
            texts=texts,
            **tensors.seed_arguments(seed, epoch),
            **tensors.masking_attributes(recipe.mask_options),
            **row_arguments(recipe),
        )
        return dict(outputs._asdict())
    # The fused op takes its rate as an attribute, so a tensor rate needs two ops.
    rows = kernels().bertprep_preprocess(
        texts=texts, segmented=masking.segmented, **row_arguments(recipe)
    )
    arrays = {"ids": tf.cast(rows.ids, tf.int64), "mask": tf.cast(rows.mask, tf.int64)}
    outputs = masked(recipe.vocab, arrays, recipe.layout, masking, seed, epoch)
    return outputs | {"segment_ids": rows.segment_ids}
