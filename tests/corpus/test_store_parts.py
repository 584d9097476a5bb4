"""The parts of token stores are disjoint, complete and of like size, under any weights."""

import collections
import itertools
import random

import corpora
import numpy as np
import pytest

import tf_bertprep as bp

LETTERS = "abcdefghij"
VOCAB = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS]
DIGITS = 6
SCHEDULES = {
    "constant": 2,
    "starts at 0": lambda step: float(step >= 10),
    "passes through 0": lambda step: step % 2,
    "pauses": lambda step: float(not 1 <= step < 40),
    "ends at 0": lambda step: max(0, 3 - step),
    "always 0": 0,
}


def stored(folder, lengths, first=0):
    """Documents of so many sentences. Each sentence spells its own number, in 12 bytes."""
    digits = np.arange(first, first + sum(lengths))[:, None] // 10 ** np.arange(DIGITS) % 10
    text = np.full((len(digits), 2 * DIGITS), ord(" "), np.uint8)
    text[:, ::2], text[:, -1] = digits + ord("a"), ord("\n")
    documents = np.split(text, np.cumsum(lengths)[:-1])
    folder.with_suffix(".txt").write_bytes(b"\n".join(each.tobytes() for each in documents))
    bp.prepare(folder.with_suffix(".txt"), VOCAB, folder, format="tokens", documents="blank_line")
    return folder


def numbers(corpus, **options):
    """Of the sentences, in the order in which they come."""
    options |= {"strategy": "lines", "max_seq_length": DIGITS + 2, "mask_rate": 0}
    batches = bp.numpy.pretraining_dataset(corpus, VOCAB, **options)
    rows = [batch["input_word_ids"][:, 1:-1] for batch in batches]
    return (np.concatenate(rows) - VOCAB.index("a")) @ 10 ** np.arange(DIGITS)


def random_lengths(rng):
    """A book of up to 4 MB among others; equal documents, whose places repeat; or short ones."""
    kind = rng.choice(["books", "books", "equal", "short"])
    if kind == "equal":
        return [rng.choice([171, 512, 1024, 4096])] * rng.randint(40, 80)
    lengths = [rng.choice([1, 2, 9, 40, 700]) for _ in range(rng.randint(100, 300))]
    if kind == "books":
        lengths = [*lengths[: rng.choice([0, 300])], rng.randint(100_000, 330_000), 20_000]
    return rng.sample(lengths, len(lengths))


@pytest.mark.parametrize(
    "seed", [pytest.param(s, marks=[pytest.mark.exhaustive] * (s >= 12)) for s in range(120)]
)
def test_parts_of_a_mixture_have_each_sentence_and_are_of_like_size(tmp_path, seed):
    rng = random.Random(seed)
    lengths, ranks = random_lengths(rng), rng.choice([2, 4, 8, 16, rng.randint(2, 64)])
    count, small = sum(lengths), [rng.randint(1, 30) for _ in range(rng.randint(150, 300))]
    large, other = stored(tmp_path / "large", lengths), stored(tmp_path / "other", small, count)
    options = [{"shard": (rank, ranks), "seed": rng.randrange(99)} for rank in range(ranks)]

    parts = [numbers(large, **each, shuffle=rng.random() < 0.8) for each in options]
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), np.arange(count))
    assert max(map(len, parts)) <= 1.5 * min(map(len, parts))

    kind = list(SCHEDULES)[seed % len(SCHEDULES)]
    mixture, others = [(large, SCHEDULES[kind]), (other, 1)], collections.Counter()
    for part, each in zip(parts, options, strict=True):
        mixed = numbers(mixture, **each, batch_size=rng.choice([64, 1000]))
        own = mixed[mixed < count]
        assert len(set(own[: len(part)])) == min(len(own), len(part))  # None comes again early.
        if kind in ("ends at 0", "always 0"):
            assert set(own) <= set(part)
            assert (len(own) > 0) == (kind == "ends at 0")
        else:
            assert set(own) == set(part)
        others.update(set(mixed[mixed >= count].tolist()))
    assert others == collections.Counter(range(count, count + sum(small)))


def test_one_long_document_is_shared_between_two_ranks(tmp_path):
    store = stored(tmp_path / "book", [20_000])
    sizes = [len(numbers(store, shard=(rank, 2))) for rank in range(2)]
    assert sizes == pytest.approx([10_000, 10_000], abs=10)


def test_short_documents_stay_whole_and_the_length_moves_no_text(tmp_path):
    store = stored(tmp_path / "s", [7] * 5000)

    def part(rank, length):
        options = {"strategy": "doc_sentences", "max_seq_length": length, "mask_rate": 0}
        return sorted(corpora.rows(bp.numpy.pretraining_dataset(store, shard=(rank, 3), **options)))

    parts = [part(rank, 64) for rank in range(3)]
    assert {len(row) for row in itertools.chain(*parts)} == {7 * DIGITS}
    assert part(1, 4096) == parts[1]
