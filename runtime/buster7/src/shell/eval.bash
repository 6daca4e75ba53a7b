# shellcheck shell=bash
# At a prompt, bash 3.2's eval goes on after a syntax error and succeeds. In a file it does not.
builtin eval "$1"
