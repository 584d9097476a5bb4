"""Keras's word-level `Tokenizer`, which Keras 3 dropped. It gives the same results, in graphs
too.
"""

from tf_bertprep.words.padding import pad_sequences
from tf_bertprep.words.tokenizer import Tokenizer, tokenizer_from_json

__all__ = ["Tokenizer", "pad_sequences", "tokenizer_from_json"]
