"""Fast text preprocessing for BERT-like encoders, with exactly the reference tokenizers' ids.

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
# These stay out of `import *`, which must not need an optional dependency or shadow the caller's
# own `torch` or `corpus`.
__all__ = [name for name in __all__ if name not in ("corpus", "huggingface", "torch")]

# Registers the ops and layers whenever TensorFlow or Keras is imported, so that importing this
# package is enough to load a model that uses them.
wrapt.register_post_import_hook(lambda _: library.kernels(), "tensorflow")
wrapt.register_post_import_hook(lambda _: importlib.import_module("tf_bertprep.layers"), "keras")
