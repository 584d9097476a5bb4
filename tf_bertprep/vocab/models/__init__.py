"""The kinds of tokenizer that a `Vocab` can have inside."""
