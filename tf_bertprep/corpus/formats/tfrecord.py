"""Takes the texts out of TFRecords of `tf.train.Example`. The core parses them."""

from collections.abc import Iterator

from tf_bertprep import _core
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.formats.records import MAX_RECORD_BYTES, Ids, Records
from tf_bertprep.corpus.groups import BLOCK_BYTES
from tf_bertprep.corpus.options import Options


def read(file: CorpusFile, options: Options) -> Iterator[Records]:
    features, first, rest = list(map(str, options.text_fields)), 1, b""
    with open_unpacked(file) as data:
        # The reads double inside a long record, so that copying it takes linear time.
        while more := data.read(max(BLOCK_BYTES, len(rest))):
            rest += more
            texts, size, damage = _core.read_tf_records(rest, features, MAX_RECORD_BYTES, Ids)
            numbers = range(first, first + len(texts))
            if str in map(type, texts):
                texts = [
                    records.broken(options, f"{file.path}, record {number}: {text}")
                    if isinstance(text, str)
                    else text
                    for number, text in zip(numbers, texts, strict=True)
                ]
            first, rest = numbers.stop, rest[size:]
            if damage:
                raise ValueError(f"{file.path}, record {first}: {damage}")
            yield numbers, texts
        if rest:
            raise ValueError(f"{file.path}, record {first}: the file is cut off; fetch it again.")
