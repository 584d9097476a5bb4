"""Wrappers over the TensorFlow kernels, TF Text's names among them."""

from tf_bertprep.ops.fast_tokenizers import FastBertTokenizer, FastWordpieceTokenizer
from tf_bertprep.ops.masking import MaskValuesChooser, mask_language_model
from tf_bertprep.ops.model_inputs import bert_preprocess, bert_pretrain_preprocess
from tf_bertprep.ops.segments import combine_segments, concatenate_segments, pad_model_inputs
from tf_bertprep.ops.selectors import FirstNItemSelector, LastNItemSelector, RandomItemSelector
from tf_bertprep.ops.splitters import Splitter, Tokenizer
from tf_bertprep.ops.tokenizers import BertTokenizer, WordpieceTokenizer
from tf_bertprep.ops.tokenizing import tokenize, tokenize_with_offsets
from tf_bertprep.ops.trimmers import (
    RoundRobinTrimmer,
    ShrinkLongestTrimmer,
    Trimmer,
    WaterfallTrimmer,
)

__all__ = [
    "BertTokenizer",
    "FastBertTokenizer",
    "FastWordpieceTokenizer",
    "FirstNItemSelector",
    "LastNItemSelector",
    "MaskValuesChooser",
    "RandomItemSelector",
    "RoundRobinTrimmer",
    "ShrinkLongestTrimmer",
    "Splitter",
    "Tokenizer",
    "Trimmer",
    "WaterfallTrimmer",
    "WordpieceTokenizer",
    "bert_preprocess",
    "bert_pretrain_preprocess",
    "combine_segments",
    "concatenate_segments",
    "mask_language_model",
    "pad_model_inputs",
    "tokenize",
    "tokenize_with_offsets",
]
