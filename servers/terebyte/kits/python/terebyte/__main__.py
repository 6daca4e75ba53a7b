"""Replaces this process with the terebyte program, which so gets its signals and stdio."""

import os
import sys


def installed_program() -> str:
    """Reads the installer's record, since importing importlib.metadata would slow each start."""
    site = os.path.dirname(os.path.dirname(__file__))
    for folder in os.listdir(site):
        if folder.startswith("terebyte-") and folder.endswith(".dist-info"):
            with open(os.path.join(site, folder, "RECORD"), encoding="utf-8") as record:
                for row in record:
                    path = row.rsplit(",", 2)[0].strip('"')
                    if os.path.basename(path) == "terebyte":
                        return os.path.join(site, path)
    raise FileNotFoundError(f"{site} has no record of it")


def main() -> None:
    try:
        program = installed_program()
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        sys.exit(
            f"The terebyte program cannot start: {error}. "
            "Install a wheel built for this platform, into a virtual environment."
        )


if __name__ == "__main__":
    main()
