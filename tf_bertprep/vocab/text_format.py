"""Reads and writes vocab.txt, which has one token a line. A token's id is its line number from
0.
"""

import itertools
import re
from collections.abc import Sequence

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep.vocab.tokens import check_count

_BLANKS = " \t\r"
_WITH_NUMBER = re.compile(r".+[ ,;]-?\d+(\.\d+)?|\d+[ ,;].+")
_OTHER_FILES = {
    "version https://git-lfs": "a Git LFS pointer; run `git lfs pull` to get the vocabulary",
    "#version: ": "the merges of a 'BPE' model; name it merges.txt, beside its vocab.json",
    '{"': "JSON; give it a name that ends in .json",
    '{\n  "': "JSON; give it a name that ends in .json",
}
_FAULTS = {
    "\0": "holds a NUL, as UTF-16 does; save the file as UTF-8",
    "\r": "holds a lone CR; end each line with LF or CRLF",
    "\t": "has two columns; a vocabulary has one token a line (try `cut -f1`)",
}


def read(path: str) -> list[str]:
    return parse(file_system.read_text(path, _core.MAX_VOCAB_BYTES), path)


def parse(text: str, path: str) -> list[str]:
    text = text.rstrip(_BLANKS + "\n")
    if not text:
        raise ValueError(f"{path} is empty; a vocabulary has one token a line.")
    for start, kind in _OTHER_FILES.items():
        if text.startswith(start):
            raise ValueError(f"{path} is {kind}.")
    check_count(text.count("\n") + 1)
    # Real vocabularies have U+2028 as a token, which `splitlines` or a bare `strip` would lose.
    tokens = text.split("\n")
    if any(char in text for char in _BLANKS + "\0"):
        tokens = [token.strip(_BLANKS) for token in tokens]
        _refuse_faults(tokens, path)
    _refuse_number_column(tokens, path)
    return tokens


def render(tokens: Sequence[str]) -> str:
    """Returns the text of a vocab.txt, or raises if a token would not survive reloading."""
    text = "\n".join(tokens) + "\n"
    reloaded = parse(text.removeprefix("\ufeff"), "The file to be saved")
    for index, (token, back) in enumerate(itertools.zip_longest(tokens, reloaded)):
        if token != back:
            raise ValueError(
                f"tokens[{index}]={arguments.describe(token)} would not survive in a text file, "
                "which drops a BOM, spaces around a token and blank lines at the end; rename it."
            )
    return text


def _refuse_faults(tokens: list[str], path: str) -> None:
    joined = "\n".join(tokens)
    for char, fault in _FAULTS.items():
        if (found := joined.find(char)) >= 0:
            index = joined.count("\n", 0, found)
            token = arguments.describe(tokens[index])
            raise ValueError(f"{path}, line {index + 1}: {token} {fault}.")


def _refuse_number_column(tokens: list[str], path: str) -> None:
    # A real token may look like "1,000", so the file is refused only if most sampled lines match.
    sample = range(0, len(tokens), len(tokens) // 100 + 1)
    found = [index for index in sample if _WITH_NUMBER.fullmatch(tokens[index][:200])]
    if len(found) > len(sample) / 2:
        raise ValueError(
            f"{path}, line {found[0] + 1}: {arguments.describe(tokens[found[0]])} has two "
            "columns; a vocabulary has one token a line, so remove the numbers."
        )
