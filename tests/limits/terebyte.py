"""terebyte's rooms, agents, members and app."""

import io
import json
import os
import re
import time
import zipfile
from contextlib import closing
from typing import Any

from load.products import ROOM, Relay, save
from load.sandbox import KIB, MIB, Sandbox
from mcp_client import TIMEOUT_SECONDS, Http, encode, read_line

from .checks import check, says


def refused(relay: Relay, *words: str) -> str:
    return relay.sandbox.refused("terebyte", "member", *words)


@check
def names_and_texts(sandbox: Sandbox) -> None:
    relay = Relay(sandbox)
    agent = relay.agent("Ada")
    sandbox.sparse("film", (64 << 30) + 1)
    says(refused(relay, "put", ROOM, "film"), "64 GiB")
    for path in ["n" * 256, "a/" * 64 + "a", "/".join(["n" * 205] * 5)]:
        says(agent.refused("files_write", path=path, text=""), "1024 bytes, 255", "64 levels")
    for path in ["n" * 255, "a/" * 63 + "a", "/".join(["n" * 204] * 5)]:
        save(agent, "files_write", path=path, text="")
    for command in ("note", "pin"):
        says(refused(relay, command, ROOM, "x" * 4001).replace(",", ""), "4000")
    relay.member("pin", ROOM, "é" * 4000)
    says(agent.call("board_read"), "é… (cut)")
    says(refused(relay, "create", "n" * 65), "64")
    says(sandbox.refused("terebyte", "pair", "--name", "n" * 65), "64")
    says(sandbox.refused("terebyte", "member", "lock", stdin=b"1234567\n"), "at least 8")
    nine = ",".join(f"http://127.0.0.1:{relay.port}/{number}" for number in range(9))
    says(refused(relay, "create", "Other", "--relay", nine), "1 to 8 addresses")
    says(agent.refused("files_search", pattern=r"\w{999}{999}", regex=True), "size limit")
    says(agent.call("rooms_list"), "3 files")


@check
def many_files(sandbox: Sandbox) -> None:
    relay = Relay(sandbox)
    for number in range(1001):
        sandbox.write(f"many/{number}", "")
    relay.member("put", ROOM, "many")
    says(relay.agent("Ada").call("rooms_list").replace(",", ""), "1001 files")


@check
def doors(sandbox: Sandbox) -> None:
    relay = Relay(sandbox)
    for number in range(256):
        relay.pair(f"a{number}")
    says(refused(relay, *relay.start_pairing("late")[1]), "256 doors", "revoke one")
    relay.member("revoke", "a0", "--room", ROOM)
    save(relay.agent("last"), "files_write", path="a.txt", text="In at last.")


@check
def claims(sandbox: Sandbox) -> str:
    relay = Relay(sandbox)
    relay.put("a.txt", "line\n" * 200)
    agent = relay.agent("Ada")
    for line in range(1, 101):
        agent.call("reserve", path="a.txt", from_line=line, to_line=line)
    says(agent.refused("reserve", path="a.txt", from_line=101, to_line=101), "100 reservations")
    for number in range(400):
        agent.call("claim_open", path=f"{number}.txt")
    says(agent.refused("claim_open", path="more.txt"), "500 claims", "release some")
    agent.call("claim_release", path="0.txt")
    began = time.monotonic()
    agent.call("claim_open", path="more.txt")
    return f"the 500th claim took {(time.monotonic() - began) * 1000:.0f} ms"


@check
def long_histories(sandbox: Sandbox) -> None:
    agent = Relay(sandbox).agent("Ada")
    for version in range(1, 202):
        save(agent, "files_write", path="a.txt", text=f"{version}\n")
    says(agent.call("files_history", path="a.txt"), "version 2 by", "1 to 1 are not listed")
    assert agent.call("files_read", path="a.txt", version=1) == "1\n"
    for number in range(51):
        agent.call("board_post", text=f"Note {number}.")
    says(agent.call("board_read"), "Note 50.", "Note 1.", "and 1 more")


@check
def a_document_that_needs_too_much_memory(sandbox: Sandbox) -> None:
    relay, packed = Relay(sandbox), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/document.xml", "<document/>")
        with package.open("word/header1.xml", "w") as header:
            for _ in range(1100):
                header.write(b" " * MIB)
    relay.put("huge.docx", packed.getvalue())
    relay.put("note.txt", "a needle\n")
    agent = relay.agent("Ada")
    says(agent.refused("files_read", path="huge.docx"), "memory")
    says(agent.call("files_search", pattern="needle"), "note.txt:1:", "- huge.docx")


@check
def large_texts(sandbox: Sandbox) -> None:
    relay, text = Relay(sandbox), ("x" * 63 + "\n") * (16 * MIB // 64 - 1)
    agent = relay.agent("Ada")
    relay.put("fits.txt", text + "last\n")
    save(agent, "files_edit", path="fits.txt", old_text="last", new_text="LAST")
    growth = agent.refused(
        "files_edit", path="fits.txt", old_text="\n", new_text=text[:KIB], all=True
    )
    says(growth, "16 MiB")
    for ending in ("a", "b"):
        relay.put("over.txt", text + ending * 65)
    says(agent.refused("files_read", path="over.txt"), "16 MiB")
    says(agent.refused("files_edit", path="over.txt", old_text="b", new_text="c"), "16 MiB")
    says(agent.call("files_search", pattern="LAST"), "fits.txt", "Skipped 1 file", "16 MiB")
    says(relay.member("compare", ROOM, "over.txt"), "over 16 MiB")

    relay.put("shown.txt", "x" * (16 * MIB + 1))
    window, terminal = os.openpty()
    sandbox.callback(os.close, window)
    words = ["terebyte", "member", "get", ROOM, "shown.txt"]
    assert sandbox.spawn(*words, stdout=terminal, stderr=terminal).wait(TIMEOUT_SECONDS) == 1
    os.close(terminal)
    says(os.read(window, 1 << 16), "over 16 MiB", "a LOCAL")


@check
def the_app(sandbox: Sandbox) -> None:
    relay = Relay(sandbox)
    relay.put("long.txt", "x" * (MIB + 1))
    link = read_line(sandbox.spawn("terebyte", "app", "--no-browser"))
    [(port, code)] = re.findall(r"127\.0\.0\.1:(\d+)/#code=(.+)", link)
    page = sandbox.enter_context(closing(Http(int(port), "")))

    def post(path: str, /, **body: Any) -> Any:
        return json.loads(page.fetch("POST", path, encode(body)).text)

    page.headers["Authorization"] = f"Bearer {post('/sign-in', code=code)['token']}"
    says(post("/view", room=ROOM, path="long.txt")["gaps"], "only its first 1 MiB")
    files = [{"path": f"{number}.txt", "size": 0} for number in range(100_001)]
    says(post("/uploads", room=ROOM, files=files), "at most 100000 files")
    uploads = [post("/uploads", room=ROOM, files=files[:1])["upload"] for _ in range(33)]
    says(page.fetch("PUT", f"/uploads/{uploads[0]}/0").text, "This upload has ended")
    assert page.fetch("PUT", f"/uploads/{uploads[1]}/0").status == 200


@check
def long_secrets(sandbox: Sandbox) -> None:
    Relay(sandbox)
    sandbox.run("terebyte", "member", "lock", stdin=b"x" * 64 * KIB + b"unread")
    rooms = ["terebyte", "member", "rooms"]
    says(sandbox.refused(*rooms, env={"TEREBYTE_PASSPHRASE": "x" * (64 * KIB - 1)}), "passphrase")
    says(sandbox.run(*rooms, env={"TEREBYTE_PASSPHRASE": "x" * 64 * KIB}), ROOM)
    endless = "yes word | TEREBYTE_HOME=new terebyte member recover"
    says(sandbox.refused("sh", "-c", endless), "words")
