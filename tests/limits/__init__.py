"""Goes past each limit in spec/docs/limits.md."""
