"""Wrappers over the TensorFlow kernels."""

from tf_bertprep.ops.model_inputs import bert_preprocess, bert_pretrain_preprocess
from tf_bertprep.ops.tokenizing import tokenize, tokenize_with_offsets

__all__ = ["bert_preprocess", "bert_pretrain_preprocess", "tokenize", "tokenize_with_offsets"]
