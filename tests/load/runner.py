"""Running a check in a sandbox of its own, under a cap on time."""

import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable

from .sandbox import Sandbox

# A check raises if it fails, and may return figures to show.
Check = Callable[[Sandbox], str | None]


def chosen(checks: Iterable[Check]) -> list[Check]:
    words = sys.argv[1:] or [""]
    return [check for check in checks if check.__name__.startswith(tuple(words))]


def run_check(check: Check, seconds: int) -> bool:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"the check took over {seconds} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.alarm(seconds)
    began = time.monotonic()
    try:
        with Sandbox() as sandbox:
            try:
                figures = check(sandbox)
            finally:
                signal.alarm(0)
    except Exception:  # noqa: BLE001 - the other checks still run
        print(f"FAILED {check.__name__}\n{traceback.format_exc()[-4000:]}")
        return False
    print(f"ok     {check.__name__} ({time.monotonic() - began:.1f} s)")
    for line in (figures or "").splitlines():
        print(f"         {line}")
    return True
