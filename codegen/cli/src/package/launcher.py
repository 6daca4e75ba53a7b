"""Replaces this process with the packaged program, so that the program gets signals and stdio."""

import os
import sys

PROGRAM = "{program}"


def installed_program() -> str:
    """Reads the installer's record, since importing importlib.metadata would slow each start."""
    site, module = os.path.split(os.path.dirname(__file__))
    for folder in os.listdir(site):
        if folder.startswith(f"{module}-") and folder.endswith(".dist-info"):
            with open(os.path.join(site, folder, "RECORD"), encoding="utf-8") as record:
                for row in record:
                    path = row.rsplit(",", 2)[0].strip('"')
                    if os.path.basename(path) == PROGRAM:
                        return os.path.join(site, path)
    raise FileNotFoundError(f"{site} has no record of it")


def main() -> None:
    try:
        command = [installed_program(), *sys.argv[1:]]
        if sys.platform == "win32":
            # On Windows, exec starts a new process and ends this one at once.
            import subprocess

            sys.exit(subprocess.call(command))
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(
            f"The {PROGRAM} program cannot start: {error}. "
            "Install a wheel built for this platform, into a virtual environment."
        )


if __name__ == "__main__":
    main()
