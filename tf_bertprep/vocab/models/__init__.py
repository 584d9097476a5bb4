"""The tokenization algorithms behind a `Vocab`. Each implements `TokenizerModel`."""
