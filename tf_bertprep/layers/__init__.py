"""Keras 3 layers that take raw text. Their vocabulary is saved inside the model."""

from tf_bertprep.layers import spans  # noqa: F401  # Importing it registers its layers with Keras.
from tf_bertprep.layers.grouping import ByLength
from tf_bertprep.layers.preprocessors import BertPreprocessor, MaskedLMPreprocessor

__all__ = ["BertPreprocessor", "ByLength", "MaskedLMPreprocessor"]
