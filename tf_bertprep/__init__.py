"""BERT preprocessing as TensorFlow ops, with exactly Google's ids.

>>> import tf_bertprep as bp
>>> vocab = bp.Vocab(["[UNK]", "ta", "##cos", "!"])
>>> bp.tokenize(vocab, ["Tacos!"]).to_list()
[[1, 2, 3]]
"""

import importlib
from typing import TYPE_CHECKING

import wrapt

from tf_bertprep import _library, numpy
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
    "mask_language_model",
    "numpy",
    "pad_model_inputs",
    "pretraining_dataset",
    "tokenize",
    "tokenize_with_offsets",
]

# Where the names that need TensorFlow live, other than in `ops`.
_MODULES = {"pretraining_dataset": "corpus.dataset", "export": "serving.exporting"}

if TYPE_CHECKING:
    from tf_bertprep import layers
    from tf_bertprep.corpus.dataset import pretraining_dataset
    from tf_bertprep.ops import (
        BertTokenizer,
        FastBertTokenizer,
        FastWordpieceTokenizer,
        FirstNItemSelector,
        LastNItemSelector,
        MaskValuesChooser,
        RandomItemSelector,
        RoundRobinTrimmer,
        ShrinkLongestTrimmer,
        Splitter,
        Tokenizer,
        Trimmer,
        WaterfallTrimmer,
        WordpieceTokenizer,
        bert_preprocess,
        bert_pretrain_preprocess,
        combine_segments,
        concatenate_segments,
        mask_language_model,
        pad_model_inputs,
        tokenize,
        tokenize_with_offsets,
    )
    from tf_bertprep.serving.exporting import export
else:

    def __getattr__(name: str) -> object:
        """Imports TensorFlow only when a name that needs it is first used."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "layers":
            return importlib.import_module("tf_bertprep.layers")
        module = importlib.import_module(f"tf_bertprep.{_MODULES.get(name, 'ops')}")
        globals()[name] = getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


# With these, importing the package is enough to load a model that uses its ops or layers.
wrapt.register_post_import_hook(lambda _: _library.kernels(), "tensorflow")
wrapt.register_post_import_hook(lambda _: importlib.import_module("tf_bertprep.layers"), "keras")
