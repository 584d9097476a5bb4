"""Google's own tokenizer, from the package bert-tensorflow: the source of expected ids."""

import functools
import types
import unicodedata

import huggingface_hub
import pytest
from absl import flags
from bert import tokenization

import tf_bertprep as bp

flags.FLAGS.mark_as_parsed()
# It reads this flag twice for each word, and absl takes microseconds to answer.
tokenization.FLAGS = types.SimpleNamespace(preserve_unused_tokens=False)

MODELS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]

needs_unicode_14 = pytest.mark.skipif(
    unicodedata.unidata_version != "14.0.0", reason="Google's ids are defined on Python 3.11"
)


@functools.cache
def vocab(model):
    return bp.Vocab.load(f"google-bert/{model}")


def vocab_file(model):
    return huggingface_hub.hf_hub_download(f"google-bert/{model}", "vocab.txt")


class ByCharacter(dict):
    """Runs one of Google's methods that take each character alone, but only once for each."""

    def __init__(self, method):
        self._method = method

    def __missing__(self, code):
        return self.setdefault(code, self._method(chr(code)))

    def __call__(self, text):
        return text.translate(self)


_BY_CHARACTER = {
    name: ByCharacter(getattr(tokenization.BasicTokenizer(), name))
    for name in ("_clean_text", "_tokenize_chinese_chars")
}


@functools.cache
def _word_splitter(lower_case):
    """It needs no vocabulary, so models share it, and its work on each text."""
    basic = tokenization.BasicTokenizer(lower_case)
    vars(basic).update(_BY_CHARACTER)
    for by_word in ("_run_strip_accents", "_run_split_on_punc"):
        setattr(basic, by_word, functools.lru_cache(100_000)(getattr(basic, by_word)))
    return functools.lru_cache(200_000)(lambda text: " ".join(basic.tokenize(text)))


def encoder(path, lower_case):
    """The two steps of `FullTokenizer.tokenize`, neither of which is run twice on one input."""
    tokenizer = tokenization.FullTokenizer(str(path), do_lower_case=lower_case)
    split, pieces = _word_splitter(lower_case), tokenizer.wordpiece_tokenizer.tokenize
    ids = functools.lru_cache(100_000)(
        lambda word: [tokenizer.vocab[each] for each in pieces(word)]
    )
    return lambda text: [id_ for word in split(text).split() for id_ in ids(word)]


@functools.cache
def model_encoder(model):
    return encoder(vocab_file(model), lower_case=model.endswith("-uncased"))


def words(text, lower_case):
    return tokenization.BasicTokenizer(lower_case).tokenize(text)


def pair_maker():
    from bert import create_pretraining_data

    return create_pretraining_data.create_instances_from_document
