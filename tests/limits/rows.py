"""Ties each row of limits.md to the checks that go past it, or to the reason that none does."""

from collections.abc import Callable
from pathlib import Path

from load.runner import Check

CHECKS: list[Check] = []
_covered: set[str] = set()

NOT_EXERCISED = {
    "An example's reply, in the reference": "it only shortens a page",
    "A daemon's start on demand": "it takes a daemon that hangs as it starts",
    "Making or removing a worktree": "ten minutes; a question to git has the same deadline code",
    "What git prints": "it takes a repository whose status is over 4 MiB",
    "The TUI's command line": "it needs the TUI, and only ignores keys",
    "The TUI's `log`": "it needs the TUI, and only forgets old lines",
    "Keys and pastes that wait for one pane": "it needs the TUI",
    "`initech down`": "it takes a fleet that hangs as it quits",
    "A passphrase or the recovery words, on standard input": "nothing is refused",
    "Racing other writers for one save": "two minutes of lost races",
    "A search": "it takes a room that is too large to search in that time",
    "Polls at once": "it takes 320 signed requests at once",
    "Doors and addresses counted at once, with a token": "it takes 20,000 addresses",
    "Appends in one room's line": "it takes 256 writers at once, and nothing is refused",
    "A poll": "nothing is refused",
    "A blob that no entry names": "a day",
}


def covers(*rows: str) -> Callable[[Check], Check]:
    """Adds a check. A row is named by its first cell."""

    def add(check: Check) -> Check:
        _covered.update(rows)
        CHECKS.append(check)
        return check

    return add


def says(reply: object, *words: str) -> None:
    missing = [word for word in words if word not in str(reply)]
    assert not missing, f"{missing} is not in: {reply!s:.1500}"


def account() -> str:
    """Fails unless every row is either covered or excused."""
    lines = Path("spec/docs/limits.md").read_text().splitlines()
    rows = [line.split(" | ")[0][2:] for line in lines if line.startswith("| ")]
    rows = [row for row in rows if row != "What"]
    named = [*_covered, *NOT_EXERCISED]
    wrong = [row for row in {*rows, *named} if (rows.count(row), named.count(row)) != (1, 1)]
    assert not wrong, f"Each must be once in limits.md, and either covered or excused: {wrong}"
    excused = "".join(f"\n  {row}: {reason}" for row, reason in NOT_EXERCISED.items())
    return f"{len(_covered)} of {len(rows)} rows have a check. These have none:{excused}"
