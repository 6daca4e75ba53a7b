"""Ties each row of limits.md to the checks that go past it."""

from collections.abc import Callable
from pathlib import Path

from load.runner import Check

CHECKS: list[Check] = []
_covered: set[str] = set()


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
    """Fails unless every row has a check."""
    lines = Path("spec/docs/limits.md").read_text().splitlines()
    rows = [line.split(" | ")[0][2:] for line in lines if line.startswith("| ")]
    rows = [row for row in rows if row != "What"]
    wrong = [row for row in {*rows, *_covered} if rows.count(row) != 1 or row not in _covered]
    assert not wrong, f"Each must be once in limits.md, and have a check: {wrong}"
    return f"All {len(rows)} rows have a check."
