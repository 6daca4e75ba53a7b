"""Each page starts in a new home, at the top of a new clone, and its blocks run in order.

Our own commands are real. Cargo, the coding agents and the browser are the stand-ins in `programs`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .shell import ARGUMENTS, Shell

# The commands that keep their terminal, and what each shows once it runs. The reader goes on in
# another terminal.
LONG_RUNNING = {
    r"initech": r"eng1",
    r"terebyte app": r"http://",
    r"terebyte relay\b.*": r"listens on",
    r"terebyte pair\b.*": r"\w{3}-\w{3}-\w{3}",
    r"terebyte member sync .* --watch": r"[Ww]atching",
}
# The answers to the questions that commands ask.
ANSWERS = {r"([Pp]assphrase[^\n]*|Once more): $": "a long passphrase\r"}
# The suite `kits` runs this one, which needs the real Cargo.
RUN_ELSEWHERE = ["servers/terebyte/kits/build"]
STOP = "b7 stop; terebyte stop; initech down"


def blocks_of(page: Path) -> list[str]:
    blocks = re.findall(r"(?ms)^```sh\n(.*?)\n```$", page.read_text())
    return [block for block in blocks if block not in RUN_ELSEWHERE]


def make_clone(folder: Path) -> None:
    """Copies the working tree, so that a page can be checked before it is committed."""
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], text=True)
    for name in filter(os.path.lexists, listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=Reader", "-c", "user.email=reader@example.org"]
    for words in [["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Start"]]:
        subprocess.run(["git", *words], cwd=folder, check=True)


def follow(page: Path, shell: str, clone: Path, home: Path) -> None:
    folder = shutil.copytree(clone, home / "specsmith", symlinks=True)
    programs = Path(__file__).resolve().with_name("programs")
    variables = {
        "HOME": str(home),
        "PATH": f"{programs}:{os.environ['BIN_DIR']}:/usr/local/bin:/usr/bin:/bin",
        "SHELL": shutil.which(shell) or shell,
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "B7_LISTEN": "127.0.0.1:0",
    }
    terminals = [Shell(shell, folder, variables)]
    try:
        for block in blocks_of(page):
            last = block.splitlines()[-1]
            shown = [text for line, text in LONG_RUNNING.items() if re.fullmatch(line, last)]
            terminals[-1].paste(block, shown[0] if shown else None, ANSWERS)
            if shown:
                terminals.append(Shell(shell, folder, variables))
    finally:
        for terminal in terminals:
            terminal.close()
        subprocess.run(
            ["sh", "-c", STOP], cwd=folder, env=variables, capture_output=True, check=False
        )


def main() -> int:
    every_page = [Path("README.md"), *sorted(Path("spec/docs").glob("*.md"))]
    pages = [page for page in map(Path, sys.argv[1:] or every_page) if blocks_of(page)]
    failures = 0
    with tempfile.TemporaryDirectory() as clone:
        make_clone(Path(clone))
        for page, shell in [(page, shell) for page in pages for shell in ARGUMENTS]:
            with tempfile.TemporaryDirectory() as home:
                try:
                    follow(page, shell, Path(clone), Path(home))
                    print(f"ok     {page} in {shell}")
                except AssertionError as error:
                    failures += 1
                    text = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\x1b", "", str(error))
                    print(f"FAILED {page} in {shell}\n{text[-3000:]}")
    return 1 if failures or not pages else 0


sys.exit(main())
