"""For `keep_special_tokens`: each special token in a text becomes a control character.

BERT deletes control characters, so those of the text can all be made the same one first.
"""

from collections.abc import Iterable, Mapping

import tensorflow as tf

FILLER = 6  # Keeps the offsets of what follows. The codes from 1 up to it stand for tokens.
_OPEN, _CLOSE = "\x0e", "\x0f"


def escaped(text: Iterable[str]) -> str:
    """Returns each character as RE2 matches it literally, inside brackets too."""
    return "".join(f"\\x{{{ord(char):x}}}" for char in text)


class StandIns:
    def __init__(self, special_ids: Mapping[str, int]) -> None:
        self._tokens = sorted(special_ids, key=len, reverse=True)
        self.ids = {chr(code): special_ids[token] for code, token in enumerate(self._tokens, 1)}

    def put_into(self, texts: tf.Tensor) -> tf.Tensor:
        texts = tf.strings.regex_replace(texts, f"[\x01-\x05{_OPEN}{_CLOSE}]", chr(FILLER))
        # One pass finds them all, so that the leftmost wins where two overlap.
        any_token = "|".join(map(escaped, self._tokens))
        texts = tf.strings.regex_replace(texts, any_token, f"{_OPEN}\\0{_CLOSE}")
        for stand_in, token in zip(self.ids, self._tokens, strict=True):
            filled = stand_in.ljust(len(token.encode()), chr(FILLER))
            texts = tf.strings.regex_replace(texts, escaped(_OPEN + token + _CLOSE), filled)
        return texts

    def as_punctuation(self, codes: tf.Tensor) -> tf.Tensor:
        """Replaces each stand-in by a character that behaves as it should: a word on its own."""
        return tf.where((codes > 0) & (codes < FILLER), ord("!"), codes)

    def filler_bytes(self, codes: tf.Tensor) -> tf.Tensor:
        counts = [0, *(len(token.encode()) - 1 for token in self._tokens), 0]
        return tf.gather(counts, tf.minimum(codes, len(counts) - 1))
