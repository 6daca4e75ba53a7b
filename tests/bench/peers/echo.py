"""An echo server on FastMCP."""

from fastmcp import FastMCP

server = FastMCP("echo")


@server.tool
async def echo(text: str) -> str:
    """Say a text back."""
    return text


# The banner would also ask PyPI for a newer version.
server.run(show_banner=False, log_level="ERROR")
