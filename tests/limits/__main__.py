import sys

from load.runner import chosen, run_check

from . import buster7, initech, relay, servers, specsmith, terebyte, timeouts
from .checks import CHECKS

SUITES = [specsmith, servers, buster7, initech, terebyte, relay, timeouts]

passed = [run_check(check, 700 if check is timeouts.timeouts else 300) for check in chosen(CHECKS)]
print(f"{sum(passed)} of {len(passed)} checks passed.")
sys.exit(0 if passed and all(passed) else 1)
