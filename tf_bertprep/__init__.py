"""BERT preprocessing as TensorFlow ops, with exactly Google's ids.

>>> import tf_bertprep as bp
>>> vocab = bp.Vocab(["[UNK]", "ta", "##cos", "!"])
>>> bp.tokenize(vocab, ["Tacos!"]).to_list()
[[1, 2, 3]]
"""

import importlib
from typing import TYPE_CHECKING

import wrapt

from tf_bertprep import numpy
from tf_bertprep.ops import library
from tf_bertprep.vocab import Vocab

__version__ = "0.1.0"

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
    "Vocab",
    "WaterfallTrimmer",
    "WordpieceTokenizer",
    "bert_preprocess",
    "bert_pretrain_preprocess",
    "combine_segments",
    "concatenate_segments",
    "export",
    "layers",
    "learn_vocab",
    "mask_language_model",
    "numpy",
    "pad_model_inputs",
    "pretraining_dataset",
    "tokenize",
    "tokenize_with_offsets",
    "words",
]

if TYPE_CHECKING:
    from tf_bertprep import layers, words
    from tf_bertprep.learning.learner import learn_vocab
    from tf_bertprep.ops.data.dataset import pretraining_dataset
    from tf_bertprep.ops.model_inputs import bert_preprocess, bert_pretrain_preprocess
    from tf_bertprep.ops.tf_text.fast_tokenizers import FastBertTokenizer, FastWordpieceTokenizer
    from tf_bertprep.ops.tf_text.masking import MaskValuesChooser, mask_language_model
    from tf_bertprep.ops.tf_text.segments import (
        combine_segments,
        concatenate_segments,
        pad_model_inputs,
    )
    from tf_bertprep.ops.tf_text.selectors import (
        FirstNItemSelector,
        LastNItemSelector,
        RandomItemSelector,
    )
    from tf_bertprep.ops.tf_text.splitters import Splitter, Tokenizer
    from tf_bertprep.ops.tf_text.tokenizers import BertTokenizer, WordpieceTokenizer
    from tf_bertprep.ops.tf_text.trimmers import (
        RoundRobinTrimmer,
        ShrinkLongestTrimmer,
        Trimmer,
        WaterfallTrimmer,
    )
    from tf_bertprep.ops.tokenizing import tokenize, tokenize_with_offsets
    from tf_bertprep.serving.exporting import export
else:
    _LAZY_NAMES = {
        "ops.data.dataset": ["pretraining_dataset"],
        "learning.learner": ["learn_vocab"],
        "ops.tf_text.fast_tokenizers": ["FastBertTokenizer", "FastWordpieceTokenizer"],
        "ops.tf_text.masking": ["MaskValuesChooser", "mask_language_model"],
        "ops.model_inputs": ["bert_preprocess", "bert_pretrain_preprocess"],
        "ops.tf_text.segments": ["combine_segments", "concatenate_segments", "pad_model_inputs"],
        "ops.tf_text.selectors": ["FirstNItemSelector", "LastNItemSelector", "RandomItemSelector"],
        "ops.tf_text.splitters": ["Splitter", "Tokenizer"],
        "ops.tf_text.tokenizers": ["BertTokenizer", "WordpieceTokenizer"],
        "ops.tokenizing": ["tokenize", "tokenize_with_offsets"],
        "ops.tf_text.trimmers": [
            "RoundRobinTrimmer",
            "ShrinkLongestTrimmer",
            "Trimmer",
            "WaterfallTrimmer",
        ],
        "serving.exporting": ["export"],
    }

    def __getattr__(name: str) -> object:
        """Imports a name on first use, since most need TensorFlow."""
        if name in ("layers", "words"):
            return importlib.import_module(f"tf_bertprep.{name}")
        for module, names in _LAZY_NAMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"tf_bertprep.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


# With these, importing the package is enough to load a model that uses its ops or layers.
wrapt.register_post_import_hook(lambda _: library.kernels(), "tensorflow")
wrapt.register_post_import_hook(lambda _: importlib.import_module("tf_bertprep.layers"), "keras")
