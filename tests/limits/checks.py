"""The list of checks, and what they assert with."""

from load.runner import Check

CHECKS: list[Check] = []


def check(function: Check) -> Check:
    CHECKS.append(function)
    return function


def says(reply: object, *words: str) -> None:
    missing = [word for word in words if word not in str(reply)]
    assert not missing, f"{missing} is not in: {reply!s:.1500}"
