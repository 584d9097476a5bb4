"""Takes the texts out of TFRecords of `tf.train.Example`. The core parses them."""

from collections.abc import Iterator

from tf_bertprep import _core
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Options


def read(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    features, number, rest = list(map(str, options.text_fields)), 1, b""
    with open_unpacked(file) as data:
        # The reads double inside a long record, so that copying it takes linear time.
        while more := data.read(max(groups.BLOCK_BYTES, len(rest))):
            rest += more
            texts, size, damage = _core.read_tf_records(
                rest, number, features, records.MAX_RECORD_BYTES
            )
            number, rest = number + len(texts), rest[size:]
            yield texts
            if damage:
                raise ValueError(f"{file.locate(number)}: {damage}")
        if rest:
            raise ValueError(f"{file.locate(number)}: the file is cut off; fetch it again.")
