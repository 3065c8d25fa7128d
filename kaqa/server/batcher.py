"""Letting concurrent requests share model batches."""

import asyncio
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from kaqa.errors import Unavailable


class QueueFull(Exception):
    pass


class _Job(NamedTuple):
    items: Sequence[Any]
    future: Future


class Batcher:
    """A worker takes what queued up while it was busy. It never waits for more, so a lone request loses nothing."""

    def __init__(self, work: Callable[[list[Any]], Sequence[Any]], batch_size: int, capacity: int) -> None:
        self._work, self._batch_size, self._capacity = work, batch_size, capacity
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self.unfinished = 0  # items; touched only from the event loop
        threading.Thread(target=self._serve, daemon=True).start()

    async def run(self, items: Sequence[Any]) -> Sequence[Any]:
        if self.unfinished and self.unfinished + len(items) > self._capacity:
            raise QueueFull
        job = _Job(items, Future())
        self.unfinished += len(items)
        try:
            self._jobs.put(job)
            return await asyncio.wrap_future(job.future)
        finally:
            self.unfinished -= len(items)

    def _serve(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            while not self._jobs.empty() and sum(len(job.items) for job in jobs) < self._batch_size:
                jobs.append(self._jobs.get())
            if wanted := [job for job in jobs if job.future.set_running_or_notify_cancel()]:
                self._finish(wanted)

    def _finish(self, jobs: list[_Job]) -> None:
        try:
            results = list(self._work([item for job in jobs for item in job.items]))
        except Exception as error:
            for job in jobs:
                if len(jobs) == 1 or isinstance(error, Unavailable):
                    job.future.set_exception(error)
                else:  # one request's fault must not fail the others, or show them its text
                    self._finish([job])
            return
        for job in jobs:
            job.future.set_result(results[: len(job.items)])
            del results[: len(job.items)]
