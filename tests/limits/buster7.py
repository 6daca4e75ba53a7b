"""buster7, and the terminal engine under it."""

from load import usage
from load.products import Buster7, add_up, shell
from load.sandbox import MIB, Sandbox
from load.waiting import at_once

from .checks import check, says


@check
def sessions(sandbox: Sandbox) -> str:
    """A hundred clients are connected too, so the usual limit on open files is exceeded."""
    b7 = Buster7(sandbox, threads=500)
    clients = [b7.http() for _ in range(100)]
    client = b7.stdio()
    client.call("new_session", name="first")
    at_once(lambda each: [each.call("new_session") for _ in range(5)], clients[1:])
    for _ in range(4):
        client.call("new_session", command="true")
    says(client.refused("new_session"), "too_many_sessions", "500 sessions", "kill_sessions")
    add_up(client, "first", 1)
    client.call("kill_sessions", sessions=["first"])
    client.call("new_session")
    return f"the daemon peaked at {usage.peak(b7.child, 256 * MIB)}"


@check
def output(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox)
    client, viewer = b7.stdio(), b7.viewer()
    client.call("new_session", name="t")
    assert shell(client, "t", r"printf 'x\314\201\e[99b'") == "x" + "\u0301" * 8

    reply = client.json("send_input", session="t", text="printf %03000000d 7", wait="done")
    assert reply["last_line"] - reply["first_line"] == 2, f"{reply!s:.200}"
    [match] = client.json("search_screen", session="t", pattern="007")["matches"]
    assert len(match["text"].encode()) < 620 and match["text"].startswith("…"), match

    assert shell(client, "t", r"printf '\e]0;%0100000d\aafter' 0") == "after"
    viewer.send(type="watch", session="t")
    while (message := viewer.receive())["type"] != "frame":
        pass
    assert message["frame"]["title"] == "0" * 256

    # The terminal's answers to these queries add up to 5 MB.
    ask = r"stty raw -echo; yes $'\e[c' | tr -d '\n' | head -c 3000000; sleep 1"
    count = "timeout --foreground 2 cat >answers; stty sane; wc -c <answers"
    reply = client.json("send_input", session="t", text=f"{ask}; {count}", wait="done")
    while reply["status"] == "waiting":  # `cat` reads the keyboard until its timeout.
        reply = client.json("send_input", session="t", wait="done")
    assert 0 < int(reply["output"].split()[-1]) < 256 << 10, f"{reply!s:.200}"
    add_up(client, "t", 1)


@check
def texts(sandbox: Sandbox) -> None:
    client = Buster7(sandbox).stdio()
    says(client.refused("chat", text="漢" * 10_001), "invalid_arguments", "30000 bytes")
    client.call("chat", text="漢" * 9_999)
    sandbox.sparse("shop/huge", 256 * MIB + 1)
    client.call("add_project", path="shop")
    says(client.refused("read_file", workspace="shop", path="huge"), "file_too_large", "256 MiB")
    for pattern, cause in [(r"\w{999}{999}", "size limit"), ("(" * 300 + ")" * 300, "250")]:
        says(client.refused("search_screen", pattern=pattern, regex=True), "invalid_pattern", cause)
    assert client.json("status")["messages"] == 1


def repository(sandbox: Sandbox, checkout_filter: str) -> None:
    """Makes `shop`, whose file passes through this command as it is checked out."""
    sandbox.write("shop/.gitattributes", "* filter=own\n")
    git = ["git", "-C", "shop", "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for words in ("init -q", "add .", "commit -qm First", "config filter.own.required true"):
        sandbox.run(*git, *words.split())
    sandbox.run(*git, "config", "filter.own.clean", "cat")
    sandbox.run(*git, "config", "filter.own.smudge", checkout_filter)


@check
def loud_git(sandbox: Sandbox) -> None:
    """The error quotes the end of what was read."""
    repository(sandbox, "seq -f %07g 999999 >&2; false")
    client = Buster7(sandbox).stdio()
    client.call("add_project", path="shop")
    refusal = client.refused("new_worktree", project="shop", branch="fix")
    says(refusal, "git_failed", f"{4 * MIB // 8:07}\\nFix")
    assert len(client.json("list_workspaces")["workspaces"]) == 1
