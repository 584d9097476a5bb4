"""The command `tf-bertprep learn-vocab`."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Iterator
from typing import Any

import click

from tf_bertprep._base import file_system
from tf_bertprep.cli.flags import (
    config_flag,
    corpus_argument,
    format_flag,
    on_bad_flag,
    split_flag,
    text_field_flag,
    weighted,
    weights_flag,
)
from tf_bertprep.cli.terminal import printable
from tf_bertprep.learning import learner
from tf_bertprep.vocab.json_formats import TOKENIZER_FILE, VOCAB_FILE


@dataclasses.dataclass(frozen=True)
class _Path:
    """Marks a string as a path, so the learner cannot take it for text. `pathlib` would corrupt a
    URL.
    """

    path: str

    def __fspath__(self) -> str:
        return self.path


@click.command("learn-vocab")
@corpus_argument
@click.option("-o", "--output", metavar="DIR", required=True, help="A folder with no vocabulary.")
@click.option("--size", default=30522, show_default=True, help="The number of tokens.")
@click.option("--cased", is_flag=True, help="Keep capitals.")
@click.option(
    "--strip-accents", is_flag=True, help="Remove accents, as Google's uncased models do."
)
@click.option("--base", metavar="V", help="A vocabulary to extend. Its ids and options are kept.")
@weights_flag
@text_field_flag
@format_flag
@on_bad_flag
@config_flag
@split_flag
def learn_vocab(
    corpus: tuple[str, ...],
    output: str,
    size: int,
    cased: bool,
    strip_accents: bool,
    base: str | None,
    weights: list[float] | None,
    **reading: Any,
) -> None:
    """Learn a WordPiece vocabulary from CORPUS, and save it with its options."""
    folder = file_system.absolute(output)
    start = time.perf_counter()
    paths = [_Path(path) for path in map(file_system.absolute, corpus)]
    if any(os.path.join(folder, "").startswith(os.path.join(path, "")) for path in paths):
        raise ValueError(f"{folder} is in the corpus, and would be read as text; choose another.")
    with _claimed(folder):
        case: dict[str, Any] = {"lower_case": False} if cased else {}
        if strip_accents:
            case["strip_accents"] = True
        vocab = learner.learn_vocab(weighted(paths, weights), size, base=base, **case, **reading)
        vocab.save(folder)
    click.echo(
        f"Wrote {len(vocab):,} entries to {printable(output)} "
        f"in {time.perf_counter() - start:.1f} s."
    )


@contextlib.contextmanager
def _claimed(folder: str) -> Iterator[None]:
    """Creates the output folder before the slow work, and removes it if it stays empty.

    An existing vocabulary is never overwritten, since a model may depend on it.
    """
    if folder.lower().endswith((".txt", ".json")) or (
        file_system.exists(folder) and not file_system.is_folder(folder)
    ):
        raise ValueError(f"{folder} names a file; give -o a folder.")
    for name in (VOCAB_FILE, TOKENIZER_FILE):
        if file_system.exists(os.path.join(folder, name)):
            raise FileExistsError(f"{folder} already has a {name}; choose another folder.")
    is_new = not file_system.exists(folder)
    file_system.make_folder(folder)
    try:
        yield
    finally:
        if is_new and not file_system.entries(folder):
            file_system.remove(folder)
