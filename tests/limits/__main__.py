import sys

from load.runner import chosen, run_check

from . import buster7, initech, relay, rust, servers, specsmith, terebyte, timeouts
from .rows import CHECKS, account

SUITES = [specsmith, servers, buster7, initech, terebyte, relay, timeouts, rust]

report = account()
checks = chosen(CHECKS)
if any(check in rust.CHECKS for check in checks):
    rust.built_tests()
passed = [run_check(check, 700 if check is timeouts.timeouts else 300) for check in checks]
print(f"{report}\n{sum(passed)} of {len(passed)} checks passed.")
sys.exit(0 if passed and all(passed) else 1)
