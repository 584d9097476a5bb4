"""Google's own tokenizer, from the package bert-tensorflow: the source of expected ids."""

import functools
import unicodedata

import huggingface_hub
import pytest
from absl import flags
from bert import tokenization

import tf_bertprep as bp

flags.FLAGS.mark_as_parsed()

MODELS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]

needs_unicode_14 = pytest.mark.skipif(
    unicodedata.unidata_version != "14.0.0", reason="Google's ids are defined on Python 3.11"
)


@functools.cache
def vocab(model):
    return bp.Vocab.load(f"google-bert/{model}")


def vocab_file(model):
    return huggingface_hub.hf_hub_download(f"google-bert/{model}", "vocab.txt")


def encoder(path, lower_case):
    tokenizer = tokenization.FullTokenizer(str(path), do_lower_case=lower_case)
    splitter = tokenizer.wordpiece_tokenizer
    splitter.tokenize = functools.lru_cache(100_000)(splitter.tokenize)  # Pure, and slow.
    return lambda text: tokenizer.convert_tokens_to_ids(tokenizer.tokenize(text))


@functools.cache
def model_encoder(model):
    return encoder(vocab_file(model), lower_case=model.endswith("-uncased"))


def words(text, lower_case):
    return tokenization.BasicTokenizer(lower_case).tokenize(text)


def pair_maker():
    from bert import create_pretraining_data

    return create_pretraining_data.create_instances_from_document
