"""Goes past the limits of size, count and time."""
