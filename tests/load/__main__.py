import sys

from . import crowds, runaway, soak, stalls
from .runner import chosen, run_check

CHECKS = [*crowds.CHECKS, *stalls.CHECKS, *runaway.CHECKS]

passed = [run_check(check, seconds=900) for check in chosen(CHECKS)]
passed += [run_check(check, seconds=soak.SECONDS + 300) for check in chosen([soak.soak])]
print(f"{sum(passed)} of {len(passed)} checks passed.")
sys.exit(0 if passed and all(passed) else 1)
