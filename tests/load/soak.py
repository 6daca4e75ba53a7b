"""All three products at once for ten minutes. What each process holds must be flat at the end."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, wait
from statistics import median

from mcp_client import Child

from . import usage
from .mix import Fleet, Rooms, Terminals
from .sandbox import MIB, Sandbox
from .waiting import start

SECONDS = int(os.environ.get("SOAK_SECONDS", "600"))
ROUND_SECONDS = 0.25
# The run is cut into tenths. The first three warm up, and the fourth is compared with the last.
PARTS, WARM_UP = 10, 3
# Each measure, and how far its median may rise.
MEASURES: dict[Callable[[Child], int], int] = {
    usage.memory: MIB,
    usage.descriptors: 4,
    usage.threads: 2,
    usage.children: 2,
}


def soak(sandbox: Sandbox) -> str:
    # With an arena for each thread, a new thread adds a step that is as large as a slow leak.
    sandbox.env["MALLOC_ARENA_MAX"] = "1"
    mixes: list[Terminals | Fleet | Rooms] = [Terminals(sandbox), Fleet(sandbox), Rooms(sandbox)]
    processes = {name: child for mix in mixes for name, child in mix.processes.items()}
    stopping = threading.Event()
    sandbox.callback(stopping.set)
    running = [start(repeat, mix.round, stopping) for mix in mixes]

    samples: dict[tuple[str, object, int], list[int]] = defaultdict(list)
    began = time.monotonic()
    while (part := int((time.monotonic() - began) * PARTS / SECONDS)) < PARTS:
        for name, child in processes.items():
            for measure in MEASURES:
                samples[name, measure, part].append(measure(child))
        for failed in wait(running, timeout=0.4, return_when=FIRST_EXCEPTION).done:
            failed.result()
    stopping.set()

    rounds = [f"{type(mix).__name__} {done.result()}" for mix, done in zip(mixes, running)]
    lines, grown = [f"rounds: {', '.join(rounds)}; the median of each tenth follows"], []
    for name in processes:
        for measure, allowed in MEASURES.items():
            medians = [median(samples[name, measure, part]) for part in range(PARTS)]
            shown = [f"{n / MIB:.2f}" if measure is usage.memory else f"{n:.0f}" for n in medians]
            if any(medians):
                lines.append(f"{name:22}{measure.__name__:12}" + "".join(f"{n:>7}" for n in shown))
            if medians[-1] - medians[WARM_UP] > allowed:
                grown.append(f"{measure.__name__} of {name}")
    assert not grown, "\n".join([*lines, f"Not flat: {', '.join(grown)}"])
    return "\n".join(lines)


def repeat(one_round: Callable[[int], None], stopping: threading.Event) -> int:
    number = 0
    while not stopping.is_set():
        began = time.monotonic()
        one_round(number)
        number += 1
        stopping.wait(began + ROUND_SECONDS - time.monotonic())
    return number
