"""Load tests, and the harness that they share with the tests of limits."""
