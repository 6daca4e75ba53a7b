"""Doing things at once, waiting for them, and timing them."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from typing import TypeVar

from mcp_client import TIMEOUT_SECONDS, Child

from . import usage

T = TypeVar("T")
R = TypeVar("R")


def start(work: Callable[..., R], *arguments: object) -> Future[R]:
    """Runs the work in a daemon thread, so that a failed run can still exit."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:  # noqa: BLE001 - the future raises it again
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def at_once(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Runs a thread for each item, all started at once. The first failure is raised."""
    items = list(items)
    gate = threading.Barrier(len(items))

    def gated(item: T) -> R:
        gate.wait()
        return work(item)

    futures = [start(gated, item) for item in items]
    for future in as_completed(futures):
        future.result()
    return [future.result() for future in futures]


def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"waited {TIMEOUT_SECONDS} s for {what}"
        time.sleep(0.05)


def until_idle(child: Child) -> None:
    """Waits until a process has done all that it can for now."""

    def rests() -> bool:
        before = usage.processor_ticks(child)
        time.sleep(1)
        return usage.processor_ticks(child) == before

    until("the process to rest", rests)


class Times:
    def __init__(self) -> None:
        self._seconds: list[float] = []

    @contextmanager
    def one(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._seconds.append(time.monotonic() - began)

    def __str__(self) -> str:
        median, slowest = statistics.median(self._seconds) * 1000, max(self._seconds) * 1000
        return f"{len(self._seconds)} calls, median {median:.1f} ms, slowest {slowest:.0f} ms"
