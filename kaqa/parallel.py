"""Using all cores for work that releases the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_MOST_THREADS = 8  # more only wait for the Python around the work


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(work: Callable[[int], Result], count: int) -> list[Result]:
    """The results of `work(0)` to `work(count - 1)`."""
    threads = min(count, cores(), _MOST_THREADS)
    if threads <= 1:
        return [work(number) for number in range(count)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, range(count)))
