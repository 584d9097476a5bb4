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


def encoder(path, lower_case):
    tokenizer = tokenization.FullTokenizer(str(path), do_lower_case=lower_case)
    basic, splitter = tokenizer.basic_tokenizer, tokenizer.wordpiece_tokenizer
    vars(basic).update(_BY_CHARACTER)
    # These are pure, and slow.
    for owner, name in [
        (basic, "_run_strip_accents"),
        (basic, "_run_split_on_punc"),
        (splitter, "tokenize"),
    ]:
        setattr(owner, name, functools.lru_cache(100_000)(getattr(owner, name)))
    return lambda text: tokenizer.convert_tokens_to_ids(tokenizer.tokenize(text))


@functools.cache
def model_encoder(model):
    return encoder(vocab_file(model), lower_case=model.endswith("-uncased"))


def words(text, lower_case):
    return tokenization.BasicTokenizer(lower_case).tokenize(text)


def pair_maker():
    from bert import create_pretraining_data

    return create_pretraining_data.create_instances_from_document
