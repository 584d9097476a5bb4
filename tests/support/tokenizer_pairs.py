"""Compares BPE and Unigram with transformers' AutoTokenizer."""

import itertools
import json
import random
import unicodedata

import code_points
import transformers

import tf_bertprep as bp

CHARACTERS = [char for char in code_points.CHARACTERS if not 0xD800 <= ord(char) < 0xE000]
ROUNDS = 20 if code_points.IS_EXHAUSTIVE else 1


class Pair:
    """A tokenizer as transformers loads it, and as we do."""

    algorithm: str

    def __init__(self, source):
        self.theirs = transformers.AutoTokenizer.from_pretrained(source)
        self.ours = bp.Vocab.load(source)
        assert self.ours.algorithm == self.algorithm

    @classmethod
    def saved(cls, tokenizer, folder, **config):
        tokenizer.save_pretrained(folder)
        path = folder / "tokenizer_config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | config))
        return cls(folder)

    def has_sound_offsets(self, text):
        """False where docs/tokenizers.md says that transformers' offsets are wrong."""
        return True

    def assert_same(self, texts):
        """Compares ids and offsets, but not the offsets that transformers gets wrong."""
        expected = self.theirs(
            texts, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        tokens = bp.numpy.tokenize(self.ours, texts, offsets=True)
        assert bp.numpy.tokenize(self.ours, texts).ids.tolist() == tokens.ids.tolist()
        assert_rows_equal(texts, tokens.to_list(), expected["input_ids"])
        offsets = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
        rows = [offsets[a:b] for a, b in itertools.pairwise(tokens.row_splits)]
        sound = list(map(self.has_sound_offsets, texts))
        columns = texts, rows, expected["offset_mapping"]
        assert_rows_equal(*(list(itertools.compress(column, sound)) for column in columns))

    def assert_same_on_corpora(self, corpus, step):
        """On one line in each `step`. The last corpus is also read as documents, and in NFD."""
        for name in ["english", "wide_english", "multilingual"]:
            lines = corpus(name)[::step]
            self.assert_same(lines)
        self.assert_same(["\n".join(lines[i : i + 200]) for i in range(0, len(lines), 200)])
        self.assert_same([unicodedata.normalize("NFD", line) for line in lines[::4]])

    def assert_same_words_and_text(self, texts):
        options = {"max_length": 256, "truncation": True, "padding": "max_length"}
        expected = self.theirs(texts, **options)
        rows = bp.numpy.bert_preprocess(
            self.ours, texts, max_seq_length=256, layout="huggingface", extras=["word_ids"]
        )
        assert_rows_equal(texts, rows["input_ids"].tolist(), expected["input_ids"])
        words = [[-1 if w is None else w for w in each.word_ids] for each in expected.encodings]
        assert_rows_equal(texts, rows["word_ids"].tolist(), words)
        ids = self.theirs(texts, add_special_tokens=False, verbose=False)["input_ids"]
        # transformers decodes an added token as it is normalized, and we as it was added.
        added = self.theirs.added_tokens_decoder
        respelled = {id_ for id_, token in added.items() if token.normalized and not token.special}
        ids = [[id_ for id_ in row if id_ not in respelled] for row in ids]
        decoded = [self.ours.decode(row) for row in ids]
        assert_rows_equal(texts, decoded, [self.theirs.decode(row) for row in ids])


def assert_rows_equal(texts, ours, theirs):
    wrong = [each for each in zip(texts, ours, theirs, strict=True) if each[1] != each[2]]
    assert not wrong, ascii(min(wrong, key=lambda each: len(each[0])))


def mixtures(seed, count, parts):
    rng = random.Random(seed)
    alphabets = ([" ", *rng.sample(parts, rng.randint(1, 7))] for _ in range(count * ROUNDS))
    return ["".join(rng.choices(alphabet, k=rng.randint(0, 12))) for alphabet in alphabets]


def assert_known_cases(shared, folder, pairs):
    """`pairs` are by the names of their models."""
    lines = (shared / "cases" / "bpe_and_unigram.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["model"] in pairs]
    assert cases
    for case in cases:
        pair = pairs[case["model"]]
        if case["options"]:
            pair = pair.saved(pair.theirs, folder / case["kind"], **case["options"])
        rows = bp.numpy.bert_preprocess(
            pair.ours,
            [case.get("words") or case["text"]],
            layout="huggingface",
            padding="longest",
            is_split_into_words="words" in case,
            extras=["offsets", "word_ids"],
        )
        got = [rows[key][0, 1:-1].tolist() for key in ("input_ids", "offsets", "word_ids")]
        assert got == [case["ids"], case["offsets"], case["word_ids"]], case["kind"]
