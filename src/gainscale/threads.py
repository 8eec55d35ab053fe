"""Blocks of work, shared out among the threads that BLAS may use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from .arrays import Array

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

MAX_THREADS = 8
WIDE = 512  # from this many units, each product with a table of pairs fills BLAS's threads itself
_borrowed = Lock()  # overlapping limits would restore each other's counts, and leave BLAS at one


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def block_mapper(*, threaded: bool) -> Iterator[Mapper]:
    """A `map` that spends BLAS's threads on whole blocks, since small products cannot fill them."""
    if not threaded or not _borrowed.acquire(blocking=False):
        yield map
        return
    try:
        workers = min(max((pool["num_threads"] for pool in _blas().info()), default=1), MAX_THREADS)
        with _blas().limit(limits=1), ThreadPoolExecutor(workers) as executor:

            def ordered(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
                # Executor.map would take every item at once, and hold them all in memory.
                pending: deque[Future[Any]] = deque()
                for item in items:
                    pending.append(executor.submit(work, item))
                    if len(pending) > 2 * workers:
                        yield pending.popleft().result()
                yield from (future.result() for future in pending)

            yield ordered if workers > 1 else map
    finally:
        _borrowed.release()


def fill(
    shape: tuple[int, ...],
    work: Callable[[slice], Array],
    pieces: Iterable[slice],
    threads_from: float = 2,
) -> Array:
    """An array whose rows `piece` are `work(piece)`. Fewer than `threads_from` run in turn."""
    result, pieces = np.empty(shape), list(pieces)
    with block_mapper(threaded=len(pieces) >= threads_from) as mapper:
        for piece, values in zip(pieces, mapper(work, pieces), strict=True):
            result[piece] = values
    return result
