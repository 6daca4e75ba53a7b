"""Pastes the shell blocks of the README and the manual into bash and zsh."""
