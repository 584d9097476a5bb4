"""How many threads to use, and a pool that works ahead of its caller and keeps the order."""

import collections
import functools
import itertools
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024
# Each thread takes tens of MiB, and further threads would only wait for the GIL.
_MAX_DEFAULT_THREADS = 32
_OPEN_STREAMS_A_THREAD = 64

# Has the attribute `pool` while the current thread runs one of that pool's tasks.
_this_thread = threading.local()


def usable_cores() -> int:
    # macOS does not tie a process to cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_count() -> int:
    """How many threads work on a corpus if the user gives no number."""
    return min(_MAX_DEFAULT_THREADS, usable_cores())


def thread_count(name: str, value: Unchecked) -> int:
    return usable_cores() if value is None else arguments.in_range(name, value, 1, MAX_THREADS)


class Pool:
    """Threads that start when they are needed. A pool of one works on the calling thread.

    Results and errors come in the order in which one thread would give them.
    """

    def __init__(self, threads: int) -> None:
        self.threads, self._process = threads, os.getpid()
        self._executor = ThreadPoolExecutor(threads)
        # Saved now, since this module's globals might be cleared when Python exits.
        self._is_finalizing = sys.is_finalizing

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        if self.threads == 1:
            future: Future[Result] = Future()
            future.set_result(task())
            return future

        def run() -> Result:
            _this_thread.pool = self
            try:
                return task()
            finally:
                del _this_thread.pool

        return self._executor.submit(run)

    def close(self) -> None:
        """Drops the tasks that have not begun, and waits for the others."""
        if not self._is_finalizing() and not self.is_forked:
            # The garbage collector may call this on one of the pool's own threads.
            self._executor.shutdown(wait=not hasattr(_this_thread, "pool"), cancel_futures=True)

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._process

    def check_not_forked(self) -> None:
        if self.is_forked:
            raise RuntimeError(
                "This iterator has threads, which a fork does not copy; call iter() again in this "
                "process, or pass threads=1."
            )

    def map(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        ahead: int,
        lead: int | None = None,
    ) -> Generator[Result, None, None]:
        """Takes the items on the calling thread, and works on up to `ahead` of them at once.

        With a `lead`, it starts that many ahead and adds one with each result. So the first result
        need not wait for items that are slow to come.
        """
        if self.threads == 1:
            yield from map(work, items)
            return
        futures = self._submitted(work, items)
        pending: collections.deque[Future[Result]] = collections.deque()
        for wanted in itertools.count(ahead if lead is None else lead):
            pending.extend(itertools.islice(futures, 1 + min(wanted, ahead) - len(pending)))
            if not pending:
                return
            yield pending.popleft().result()
            self.check_not_forked()

    def _submitted(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Future[Result]]:
        try:
            yield from map(lambda item: self.submit(lambda: work(item)), items)
        except Exception as error:
            yield _failed(error)

    def feed(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        consumers: Sequence[Callable[[Item, Result], None]],
        ahead: int,
    ) -> None:
        """Works on up to `ahead` items at once, and gives each with its result to every consumer.

        A consumer gets the items in order and one at a time, while the others run beside it. No
        task is still running when this returns or raises.
        """

        def consume(
            number: int, item: Item, result: Future[Result], after: list[Future[None]]
        ) -> None:
            if after:
                # This cannot deadlock, since tasks begin in the order in which they were submitted.
                after[number].result()
            consumers[number](item, result.result())

        pending: collections.deque[list[Future[None]]] = collections.deque()
        try:
            for item in items:
                result = self.submit(functools.partial(work, item))
                after = pending[-1] if pending else []
                tasks = (
                    functools.partial(consume, n, item, result, after)
                    for n in range(len(consumers))
                )
                pending.append(list(map(self.submit, tasks)))
                if len(pending) >= ahead:
                    _check(pending[0])
                    pending.popleft()
            for turn in pending:
                _check(turn)
        finally:
            wait(list(itertools.chain(*pending)))

    def map_streams(
        self, work: Callable[[Item], Result], streams: Iterable[Iterator[Item]], ahead: int | None
    ) -> Generator[Result, None, None]:
        """Works on the items of one stream after another, and also reads them on the threads.

        Several streams are read at once, each by one thread at a time. About `ahead` results are
        held, and at worst a few times as many. None is for results whose memory does not matter.
        """
        if self.threads == 1:
            yield from map(work, itertools.chain.from_iterable(streams))
            return
        scheduler = _Scheduler(self, work, iter(streams), ahead)
        try:
            while future := scheduler.next_result():
                yield future.result()
                # Frees the result, which can be large, before `next_result` starts another task.
                del future
                self.check_not_forked()
        finally:
            scheduler.is_stopped = True


def _check(futures: Iterable[Future[None]]) -> None:
    for future in futures:
        future.result()


def _failed(error: BaseException) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_exception(error)
    return future


class _OpenStream(Generic[Item, Result]):
    def __init__(self, items: Iterator[Item]) -> None:
        self.items = items
        # The results that have not been handed to the caller yet.
        self.results: collections.deque[Future[Result]] = collections.deque()
        self.count = 0  # How many items have been read so far.
        self.is_being_read = self.has_ended = self.has_failed = False

    def fail(self, error: Exception) -> None:
        self.results.append(_failed(error))
        self.has_ended = self.has_failed = True


class _Scheduler(Generic[Item, Result]):
    """Gives each idle thread the earliest stream that no other is reading.

    A thread reads one item, frees the stream for another thread, and then works on that item.
    """

    def __init__(
        self,
        pool: Pool,
        work: Callable[[Item], Result],
        streams: Iterator[Iterator[Item]],
        ahead: int | None,
    ) -> None:
        self._pool, self._work, self._unopened, self._ahead = pool, work, streams, ahead
        self._open: collections.deque[_OpenStream[Item, Result]] = collections.deque()
        self._changed = threading.Condition()
        self._task_count = 0
        self._longest = 0  # The most items that a stream has had, or 0 until one has ended.
        self.is_stopped = False

    def next_result(self) -> Future[Result] | None:
        with self._changed:
            self._start_tasks()
            # While every thread is busy, `_start_tasks` opens no stream, though some may remain.
            while self._open or self._open_next():
                if (first := self._open[0]).results:
                    result = first.results.popleft()
                    self._start_tasks()
                    return result
                if first.has_ended:
                    self._open.popleft()
                    self._start_tasks()
                else:
                    self._changed.wait()
            return None

    def _start_tasks(self) -> None:
        """Reads only items that are expected among the next `ahead`, or they would crowd out the
        earlier ones. A stream that has not ended is expected to be as long as the longest.
        """
        distance = 0
        for index in range(_OPEN_STREAMS_A_THREAD * self._pool.threads):
            is_idle = self._task_count < self._pool.threads and not self.is_stopped
            if not is_idle or (self._ahead and distance >= self._ahead):
                return
            if index == len(self._open) and not self._open_next():
                return
            stream = self._open[index]
            distance += len(stream.results)
            if not stream.has_ended:
                if not stream.is_being_read and (not self._ahead or distance < self._ahead):
                    self._start(stream)
                if self._ahead:
                    distance += max(0, (self._longest or stream.count + self._ahead) - stream.count)
            if stream.has_failed:
                return

    def _open_next(self) -> bool:
        """Returns False if no stream is left. An error becomes a stream, so that the caller gets it
        in its turn, whichever thread met it.
        """
        try:
            self._open.append(_OpenStream(next(self._unopened)))
        except StopIteration:
            return False
        except Exception as error:
            self._open.append(stream := _OpenStream[Item, Result](iter(())))
            stream.fail(error)
        return True

    def _start(self, stream: _OpenStream[Item, Result]) -> None:
        try:
            self._pool.submit(lambda: self._advance(stream))
        except RuntimeError as error:  # The pool is closed, or Python is exiting.
            stream.fail(error)
            self._changed.notify()
        else:
            stream.is_being_read = True
            self._task_count += 1

    def _advance(self, stream: _OpenStream[Item, Result]) -> None:
        future: Future[Result] = Future()
        items: list[Item] = []
        try:
            items += itertools.islice(stream.items, 1)
        except BaseException as error:
            future.set_exception(error)
        with self._changed:
            stream.is_being_read, stream.has_ended = False, not items
            stream.count += len(items)
            if items or future.done():
                stream.results.append(future)
            if self._longest or stream.has_ended:
                self._longest = max(1, self._longest, stream.count)
            if stream is self._open[0]:
                self._changed.notify()
            if items:
                self._start_tasks()
        try:
            if items:
                future.set_result(self._work(items.pop()))
        except BaseException as error:
            future.set_exception(error)
        with self._changed:
            stream.has_failed |= future.done() and future.exception() is not None
            self._task_count -= 1
            self._start_tasks()


def read_ahead(items: Iterator[Item], count: int) -> Iterator[Item]:
    """Yields the items. In a pool's task, an idle thread meanwhile reads the next `count`."""

    def read() -> tuple[list[Item], Exception | None]:
        found: list[Item] = []
        try:
            found.extend(itertools.islice(items, count))
        except Exception as error:
            return found, error
        return found, None

    if not (pool := getattr(_this_thread, "pool", None)):
        yield from items
        return
    found, error = read()
    while len(found) == count:
        future = pool.submit(read)
        yield from found
        # Waiting for a task that has not begun could leave every thread waiting.
        found, error = read() if future.cancel() else future.result()
    yield from found
    if error:
        raise error
