"""BERT preprocessing as TensorFlow ops, with exactly Google's ids.

>>> import tf_bertprep as bp
>>> vocab = bp.Vocab(["[UNK]", "ta", "##cos", "!"])
>>> bp.tokenize(vocab, ["Tacos!"]).to_list()
[[1, 2, 3]]
"""

import importlib

import lazy_loader
import wrapt

from tf_bertprep.ops import library

__version__ = "0.4.0"

# Most names need TensorFlow, so each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# `import *` must neither need an extra nor hide a caller's own `torch` or `corpus`.
__all__ = [name for name in __all__ if name not in ("corpus", "huggingface", "torch")]

# With these, importing the package is enough to load a model that uses its ops or layers.
wrapt.register_post_import_hook(lambda _: library.kernels(), "tensorflow")
wrapt.register_post_import_hook(lambda _: importlib.import_module("tf_bertprep.layers"), "keras")
