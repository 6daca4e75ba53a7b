"""Carries the terebyte program, which `python -m terebyte` starts."""
