"""A model endpoint on loopback for the coding agents, which answers as a check tells it to.

Its log of requests is the truth about what an agent submitted.
"""

import json
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """One of the agent's own tools or, with `server`, a tool of that MCP server."""

    tool: str
    arguments: Json
    server: str | None = None


@dataclass
class Reply:
    """Text, then a tool call if there is one. The response stays open until it is released."""

    text: str = "Noted."
    call: ToolCall | None = None
    fails: bool = False
    """Whether to refuse the request, as the API does when a prompt is too long."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    begun: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Request:
    """The conversation so far, as an agent sent it."""

    texts: list[str]
    """Each block of text in the user's role, those that the agent adds included."""
    results: dict[str, str]
    """What each tool call gave, by the id of the reply that asked for it."""


class ScriptedModel(ThreadingHTTPServer):
    """Serves while it is open as a context. A prompt with no script gets a short text."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.bodies: list[str] = []
        """The JSON of each request, with the parts that `requests` leaves out."""
        self._script: dict[str, Reply] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def on(self, prompt: str, call: ToolCall | None = None, hold: bool = False) -> Reply:
        """Scripts the answer to the first request that contains this prompt."""
        reply = self._script[prompt] = Reply(call=call)
        if not hold:
            reply.released.set()
        return reply

    def after(self, earlier: Reply, call: ToolCall) -> Reply:
        """Scripts the answer to the request that brings the result of an earlier reply's call."""
        return self.on(earlier.id, call)

    def result_of(self, reply: Reply) -> str | None:
        """What the agent reported for the reply's tool call, once it has."""
        return next((r.results[reply.id] for r in self.requests if reply.id in r.results), None)

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        for text in [*request.texts, *request.results]:
            if scripted := self._script.pop(text.strip(), None):
                if scripted.fails:
                    self._script[text.strip()] = scripted  # The agent may try again.
                return scripted
        return _unscripted()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers["Content-Length"]))
        # Gemini's path names the model before its method.
        dialect = _DIALECTS.get(self.path.partition("?")[0].rpartition(":")[2])
        if self.path.endswith((":generateContent", ":countTokens")):
            # Gemini's requests outside the conversation, which it would retry for a long time.
            self._send_json(200, next(_content_events(_unscripted())) | {"totalTokens": 1})
            return
        if dialect is None:
            self.send_error(404)
            return
        read, events = dialect
        body = json.loads(content)
        self.server.bodies.append(content.decode())
        reply = _unscripted() if _is_aside(body) else self.server.answer(read(body))
        if reply.fails:
            error = {"type": "invalid_request_error", "code": 400, "message": reply.text}
            self._send_json(400, {"type": "error", "error": error})
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for event in events(reply):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        except ConnectionError:
            pass  # The agent was interrupted or stopped.

    def _send_json(self, status: int, body: Json) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def _unscripted() -> Reply:
    reply = Reply()
    reply.released.set()
    return reply


def _is_aside(body: Json) -> bool:
    """The agents also ask for such things as a title, outside the conversation."""
    return not body.get("tools") or "format" in body.get("text", {})


def _texts(content: str | list[Json]) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if "text" in block]


def _read_messages(body: Json) -> Request:
    contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return Request(
        texts=[text for content in contents for text in _texts(content)],
        results={
            block["tool_use_id"]: "\n".join(_texts(block["content"]))
            for block in blocks
            if block["type"] == "tool_result"
        },
    )


def _message_events(reply: Reply) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}}
    yield from _block_events(
        0, {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    )
    reply.begun.set()
    reply.released.wait()
    if call := reply.call:
        name = f"mcp__{call.server}__{call.tool}" if call.server else call.tool
        yield from _block_events(
            1,
            {"type": "tool_use", "id": reply.id, "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
    stop_reason = "tool_use" if reply.call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _block_events(index: int, block: Json, delta: Json) -> Iterator[Json]:
    yield {"type": "content_block_start", "index": index, "content_block": block}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _read_responses(body: Json) -> Request:
    items = body["input"]
    return Request(
        texts=[t for item in items if item.get("role") == "user" for t in _texts(item["content"])],
        results={
            item["call_id"]: "\n".join(_texts(item["output"]))
            for item in items
            if item.get("type") == "function_call_output"
        },
    )


def _response_events(reply: Reply) -> Iterator[Json]:
    response = {"id": f"resp_{reply.id}"}
    yield {"type": "response.created", "response": response}
    content = [{"type": "output_text", "text": reply.text}]
    message = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": content}
    yield {"type": "response.output_item.done", "item": message}
    reply.begun.set()
    reply.released.wait()
    if call := reply.call:
        item = {"type": "function_call", "call_id": reply.id, "name": call.tool}
        item["arguments"] = json.dumps(call.arguments)
        if call.server:
            item["namespace"] = f"mcp__{call.server}"
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _read_contents(body: Json) -> Request:
    parts = [part for turn in body["contents"] if turn["role"] == "user" for part in turn["parts"]]
    answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
    return Request(
        texts=_texts(parts),
        results={answer["id"]: json.dumps(answer["response"]) for answer in answers},
    )


def _content_events(reply: Reply) -> Iterator[Json]:
    def chunk(parts: list[Json], **more: str) -> Json:
        return {"candidates": [{"content": {"role": "model", "parts": parts}} | more]}

    yield chunk([{"text": reply.text}])
    reply.begun.set()
    reply.released.wait()
    if call := reply.call:
        yield chunk([{"functionCall": {"id": reply.id, "name": call.tool, "args": call.arguments}}])
    yield chunk([{"text": ""}], finishReason="STOP")


_DIALECTS = {
    "streamGenerateContent": (_read_contents, _content_events),
    "/v1/messages": (_read_messages, _message_events),
    "/v1/responses": (_read_responses, _response_events),
}
