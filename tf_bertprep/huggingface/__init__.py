"""transformers' tokenizer, with this package's rows. It needs the extra `huggingface`."""

from tf_bertprep.huggingface.tokenizer import AutoTokenizer

__all__ = ["AutoTokenizer"]
