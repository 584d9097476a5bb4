"""CSV and TSV."""

import csv
import io
import random

import corpora
import pytest
from corpora import by_document
from corpus_files import BY_DOCUMENT, runs_of, words, written

from tf_bertprep.corpus import groups


def test_quote_in_a_tsv_that_quotes_nothing_is_text(tmp_path, uncased):
    path = written(tmp_path, "c.tsv", 'id\ttext\n1\t"Hi," he said\n2\t"Go\n3\tTea\n')
    assert words(path, uncased) == ['" hi , " he said', '" go', "tea"]
    path = written(tmp_path, "c.tsv", 'text\tid\n"Go.\t1\nTea.\t2\nNow."\t3\nA "b"\t4\n')
    assert words(path, uncased) == ['" go .', "tea .", 'now . "', 'a " b "']


def test_tsv_that_quotes_keeps_its_tabs_and_line_breaks(tmp_path):
    path = written(tmp_path, "c.tsv", 'id\ttext\n1\t"w5\nw6\tw7"\n2\t"w8\nw9"\n')
    assert by_document(path) == BY_DOCUMENT[:2]


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("separator", ",\t")
def test_quotes_that_join_every_row_to_the_next_take_linear_time(tmp_path, separator):
    """If each row ran on to the stray quote at the end, this would take hours."""
    content = ("id,text\n1,w5\n" + '2","w6\n' * 300_000 + '3"x,w7\n').replace(",", separator)
    runs = runs_of(written(tmp_path, "c.csv", content), on_bad="skip")
    assert sum(map(len, runs)) == 300_002


def test_cell_may_be_longer_than_the_csv_module_allows(tmp_path):
    path = written(tmp_path, "c.csv", f"w5{' ' * 2 * csv.field_size_limit()};1\nw6;2\nw7;3\n")
    assert by_document(path, text_field=0) == [[5], [6], [7]]


@pytest.mark.parametrize("separator", ",;|\t")
def test_what_the_csv_module_writes_is_read_back(tmp_path, monkeypatch, separator):
    rng, pieces = random.Random(0), [*' ,;|\t\r\n"é', "tea", "\r\n", "long " * 9]
    for _ in range(50):
        monkeypatch.setattr(groups, "BLOCK_BYTES", rng.choice([1, 7, 1000]))
        rows = [
            ["w" + "".join(rng.choices(pieces, k=rng.randrange(6))) for _ in "abc"]
            for _ in range(9)
        ]
        rows[0][0] = 'a "quote" shows that this TSV file quotes'
        quoting, content = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), io.StringIO()
        csv.writer(content, delimiter=separator, quoting=quoting).writerows(["abc", *rows])
        runs = runs_of(written(tmp_path, "c.csv", content.getvalue()), text_field=["c", "a"])
        assert corpora.flat(runs) == [f"{c}\n{a}".encode() for a, _, c in rows]
