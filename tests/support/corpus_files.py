"""Writes small corpus files, and reads them back."""

import corpora

import tf_bertprep as bp
from tf_bertprep._base import file_system
from tf_bertprep.corpus.formats.file import describe
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources import readers

DOCUMENTS = [[[5, 6], [7]], [[8, 9]], [[10], [11]]]
BY_DOCUMENT = [[5, 6, 7], [8, 9], [10, 11]]


def written(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def runs_of(path, **options):
    """Returns the texts of a file in the runs that its parser yields."""
    options = Options(**options)
    [file] = describe({str(path): file_system.entry(str(path))}, options)
    return [run for _, read in readers.streams_of(file, options) for run in read()]


def words(corpus, vocab, **options):
    batches = bp.numpy.pretraining_dataset(
        corpus, vocab, strategy="doc_sentences", shuffle=False, mask_rate=0, **options
    )
    return [vocab.decode(row) for row in corpora.rows(batches)]
