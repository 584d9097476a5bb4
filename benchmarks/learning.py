"""Learning a vocabulary: how long it takes, and how well it spells the lines held out."""

import time
from collections.abc import Callable, Sequence

import tf_bertprep as bp
from benchmarks import inputs

RESERVED = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SIZES = (8000, 30000)

Learn = Callable[[list[str], int], Sequence[str]]


def ours() -> Learn:
    learn_vocab = bp.learn_vocab
    # The peers strip accents, and so does the vocabulary that counts the held-out tokens.
    return lambda lines, size: learn_vocab(lines, size, strip_accents=True).tokens


def hugging_face() -> Learn:
    tokenizers = inputs.import_tokenizers_below_1()  # Later releases have no trainer.

    def learn(lines: list[str], size: int) -> list[str]:
        peer = tokenizers.Tokenizer(tokenizers.models.WordPiece())
        peer.normalizer = tokenizers.normalizers.BertNormalizer()
        peer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        options = {"vocab_size": size, "special_tokens": RESERVED, "show_progress": False}
        peer.train_from_iterator(lines, tokenizers.trainers.WordPieceTrainer(**options))
        ids = peer.get_vocab()
        return sorted(ids, key=ids.get)

    return learn


def tf_text() -> Learn:
    import tensorflow as tf
    from tensorflow_text.tools.wordpiece_vocab import bert_vocab_from_dataset as peer

    return lambda lines, size: peer.bert_vocab_from_dataset(
        tf.data.Dataset.from_tensor_slices(lines).batch(1000), size, RESERVED, {"lower_case": True}
    )


CONTESTANTS = {"tf_bertprep": ours, "tokenizers 0.22": hugging_face, "TF Text": tf_text}


def figures(learn: Learn, lines: list[str]) -> dict[str, float]:
    """Holds out every tenth line. One tokenizer judges all the vocabularies."""
    training = [line for number, line in enumerate(lines, start=1) if number % 10]
    found: dict[str, float] = {}
    for size in SIZES:
        start = time.perf_counter()
        tokens = learn(training, size)
        found[f"{size:,}: seconds"] = time.perf_counter() - start
        vocab = bp.Vocab(tokens, lower_case=True)
        ids = bp.numpy.tokenize(vocab, lines[9::10]).ids
        found[f"{size:,}: held-out tokens"] = len(ids)
        found[f"{size:,}: of them unknown"] = int((ids == vocab.unk_id).sum())
        found[f"{size:,}: entries missing"] = size - len(vocab)
    return found
