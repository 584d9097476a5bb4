"""The pool keeps the order of results and errors, works on many items at once, and holds few."""

import contextlib
import itertools
import random
import threading
import time
import types

import pytest

from tf_bertprep._base.threads import Pool, read_ahead

THREADS = 4


@pytest.fixture
def pool():
    with contextlib.closing(Pool(THREADS)) as made:
        yield made


def failing_after(items):
    yield from items
    raise KeyError("read")


@pytest.mark.parametrize("ahead", [1, 3, None])
def test_streams_of_any_lengths_come_in_order(pool, ahead):
    lengths = random.Random(0).choices([0, 1, 2, 40], k=30)
    streams = [[(stream, i) for i in range(length)] for stream, length in enumerate(lengths)]
    found = pool.map_streams(list, (read_ahead(iter(each), 3) for each in streams), ahead)
    assert list(found) == [list(item) for each in streams for item in each]


class SlowForThePool(threading.Condition):
    """Delays the pool's threads at each step, as a busy machine might."""

    def __enter__(self):
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.005)
        return super().__enter__()


@pytest.mark.parametrize("ahead", [1, 2, None])
def test_no_stream_is_lost_while_every_thread_is_finishing_a_task(monkeypatch, ahead):
    slow = types.SimpleNamespace(Condition=SlowForThePool)
    monkeypatch.setattr("tf_bertprep._base.threads.threading", slow)

    def work(item):
        time.sleep(0.007)  # So it ends just after the other thread has found the stream's end.
        return item

    with contextlib.closing(Pool(2)) as pool:
        found = pool.map_streams(work, (iter([item]) for item in range(8)), ahead)
        assert list(found) == list(range(8))


def test_error_in_opening_a_stream_comes_after_the_results_before_it(pool):
    results = pool.map_streams(str, failing_after(iter([item]) for item in range(7)), 1)
    assert list(itertools.islice(results, 7)) == list("0123456")
    with pytest.raises(KeyError, match="read"):
        next(results)


@pytest.mark.parametrize("length", [1, 1000], ids=["short streams", "one long stream"])
@pytest.mark.parametrize("ahead", [THREADS, None])
def test_every_thread_has_work_at_once(pool, length, ahead):
    meeting = threading.Barrier(THREADS, timeout=30)
    streams = [iter(range(start, 8)[:length]) for start in range(0, 8, length)]
    assert len(list(pool.map_streams(lambda _: meeting.wait(), streams, ahead))) == 8


@pytest.mark.parametrize("length", [1, 5, 1000])
def test_few_results_are_made_ahead(pool, length):
    made = []
    streams = (iter(range(length)) for _ in itertools.count())
    for given, _ in enumerate(itertools.islice(pool.map_streams(made.append, streams, 4), 200), 1):
        assert len(made) <= given + 2 * 4


def test_error_in_reading_comes_after_the_results_before_it(pool):
    for results in (
        pool.map(str, failing_after(range(7)), THREADS),
        pool.map_streams(str, [iter(range(2)), read_ahead(failing_after(range(2, 7)), 2)], THREADS),
    ):
        assert list(itertools.islice(results, 7)) == list("0123456")
        with pytest.raises(KeyError, match="read"):
            next(results)


def test_earliest_error_is_raised_though_a_later_one_came_first(pool):
    has_failed = threading.Event()

    def work(item):
        if item == 0:
            has_failed.wait(30)
        has_failed.set()
        raise KeyError(item)

    with pytest.raises(KeyError, match="0"):
        next(pool.map_streams(work, [iter([0]), iter([1])], None))


def test_consumers_get_the_items_in_order_and_run_side_by_side(pool):
    meeting, taken = threading.Barrier(2, timeout=30), ([], [])

    def consumer(own):
        return lambda item, result: (meeting.wait(), own.append((item, result)))

    pool.feed(str, range(50), list(map(consumer, taken)), ahead=3)
    assert taken[0] == taken[1] == [(item, str(item)) for item in range(50)]


def test_consumer_has_finished_when_an_error_is_raised(pool):
    taken = []
    with pytest.raises(KeyError, match="read"):
        pool.feed(str, failing_after(range(7)), [lambda item, _: taken.append(item)], ahead=3)
    assert taken == list(range(7))


def test_consumer_gets_nothing_after_an_item_that_failed(pool):
    taken = []
    with pytest.raises(ZeroDivisionError):
        pool.feed(lambda item: 1 / (item - 4), range(9), [lambda item, _: taken.append(item)], 3)
    assert taken == [0, 1, 2, 3]
