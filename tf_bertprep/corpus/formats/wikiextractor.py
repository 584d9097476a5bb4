"""Takes the articles out of wikiextractor's files: those with tags, and those of its `--json`."""

import json
from collections.abc import Iterator

from tf_bertprep.corpus.formats import lines, records
from tf_bertprep.corpus.formats.file import CorpusFile
from tf_bertprep.corpus.options import Options


def read(file: CorpusFile, options: Options) -> Iterator[tuple[int, bytes]]:
    first, size = 0, 0  # Of the article that is open.
    body: list[str] = []
    for number, line in lines.of(file):
        if line.lstrip().startswith("<doc "):
            if first:
                fault = f"{file.path}, line {first}: this <doc> has no </doc>; extract it again."
                yield first, records.broken(options, fault)
            first, size, body = number, 0, []
        elif first and line.strip() == "</doc>":
            yield first, _unescaped("".join(body), f"{file.path}, line {first}", options)
            first = 0
        elif first:
            body.append(line)
            if (size := size + len(line)) > records.MAX_RECORD_BYTES:
                raise ValueError(f"{file.path}, line {first}: {records.TOO_LONG}")
        elif line.strip() and "<doc".startswith(line):
            first = number
        elif line.strip():
            yield number, _of_json(line, f"{file.path}, line {number}", options)
    if first:
        raise ValueError(f"{file.path}, line {first}: this <doc> is cut off; fetch it again.")


def _of_json(line: str, place: str, options: Options) -> bytes:
    try:
        text = json.loads(line)["text"]
    except (ValueError, LookupError, TypeError, RecursionError):
        text = None
    if isinstance(text, str):
        return _unescaped(text, place, options)
    if line.startswith("{") and not line.endswith("\n"):
        raise ValueError(f"{place}: the article is cut off; fetch it again.")
    return records.broken(options, f"{place}: text outside an article; check corpus_format.")


def _unescaped(text: str, place: str, options: Options) -> bytes:
    plain = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return lines.encoded(plain, place, options)
