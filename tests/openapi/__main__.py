"""Calls each tool of an imported server, and compares what a mock gets with what the document says.

python -m openapi DOCUMENT SPEC PROGRAM
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote

from mcp_client import Stdio, request

from .document import Document, load

MIN_SHARE = 0.95
SAMPLES = 3
REPLY = '{"drifted": [123456789012345678901234567890, "é"]}'


class Mock(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.last = (
            self.command,
            self.path,
            self.headers,
            json.loads(body) if body else None,
        )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(REPLY.encode())

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


def start(program, spec, url):
    """The imported server on stdio, with every address set to the mock's."""
    settings = spec["settings"].items()
    values = {name: f"secret-{name}" if keys.get("secret") else url for name, keys in settings}
    assert all(one["url"].format(**values) == url for one in spec["upstreams"].values())
    variables = {f"{spec['name']}_{name}".upper(): value for name, value in values.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    flags = [f"--{name.replace('_', '-')}={url}" for name in values if values[name] == url]
    return Stdio(subprocess.Popen([program, "mcp", *flags], env=variables, **pipes))


def request_of(tool):
    http = tool["http"]
    return dict(zip(["method", "path"], http.split(" "))) if isinstance(http, str) else http


def shape(method, path):
    return method, re.sub(r"\{.*?\}", "{}", path)


def parameter_for(http, key, name):
    bindings = http.get(key)
    return bindings.get(name, name) if isinstance(bindings, dict) else name


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def query_pairs(parameter, value):
    name = parameter["name"]
    if isinstance(value, dict):
        is_deep = parameter.get("style") == "deepObject"
        return [(f"{name}[{key}]" if is_deep else key, text(one)) for key, one in value.items()]
    texts = [text(one) for one in (value if isinstance(value, list) else [value])]
    return [(name, one) for one in (texts if parameter.get("explode", True) else [",".join(texts)])]


def check(document, operation, name, http, server, mock):
    """Makes one call with fresh samples. The spec is used only to name the arguments."""
    path, _, fixed = operation.path.partition("?")
    in_path = dict(zip(re.findall(r"\{(.*?)\}", path), re.findall(r"\{\+?(.*?)\}", http["path"])))
    arguments, query, headers = {}, parse_qsl(fixed), {}
    undeclared = in_path.keys() - {
        one["name"] for one in operation.parameters if one["in"] == "path"
    }
    for parameter in operation.parameters + [
        {"in": "path", "name": one} for one in sorted(undeclared)
    ]:
        own, value = parameter["name"], document.sample(parameter.get("schema"))
        if parameter["in"] == "path" and own in in_path:
            arguments[in_path[own]] = value
            path = path.replace(f"{{{own}}}", quote(text(value), safe=""))
        elif parameter["in"] == "query" and own not in dict(parse_qsl(fixed)):
            arguments[parameter_for(http, "query", own)] = value
            query += query_pairs(parameter, value)
        elif parameter["in"] == "header":
            value = json.loads(json.dumps(value, ensure_ascii=False).replace("é", "e"))
            arguments[parameter_for(http, "headers", own)] = value
            headers[own] = ",".join(value) if isinstance(value, list) else text(value)
    body = None
    if operation.body is not None and "body" in http:
        body = arguments[http["body"]] = document.sample(operation.body.get("schema"))
    elif operation.body is not None:
        # If a body may be an object or another type, the tool takes the object.
        samples = (document.sample(operation.body.get("schema")) for _ in range(100))
        body = next(sample for sample in samples if isinstance(sample, dict))
        arguments |= {parameter_for(http, "fields", key): value for key, value in body.items()}

    assert server.call(name, **arguments) == REPLY, "the reply was changed"
    method, target, sent_headers, sent_body = mock.last
    sent_path, _, sent_query = target.partition("?")
    sent = (method, sent_path, sorted(parse_qsl(sent_query, keep_blank_values=True)), sent_body)
    wanted = (operation.method, f"/base{path}", sorted(query), body)
    assert sent == wanted, f"sent {sent}, not {wanted}"
    for header, value in headers.items():
        assert sent_headers[header] == value, f"wrong header {header}"
    schemes = [
        scheme.lower().replace("_", "") for choice in operation.security for scheme in choice
    ]
    secret = sent_headers["Authorization"].partition("secret-")[2].replace("_", "")
    assert secret in schemes if schemes else secret, (
        f"the credential {secret!r} is not of {schemes}"
    )


def main(document_path, spec_path, program):
    document, spec = Document(document_path), load(spec_path)
    requests = {name: request_of(tool) for name, tool in spec["tools"].items()}
    tools = {}
    for name, http in requests.items():
        tools.setdefault(shape(http["method"], http["path"]), []).append(name)
    mock = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    server = start(program, spec, f"http://127.0.0.1:{mock.server_port}/base")
    assert len(server.ask(request("tools/list", {}))["result"]["tools"]) == len(requests)

    operations = [operation for operation in document.operations() if operation.is_json]
    imported = wrong = 0
    for operation in operations:
        if not (names := tools.get(shape(operation.method, operation.path))):
            print(f"  not imported: {operation.method} {operation.path}")
            continue
        name = names.pop(0)
        imported += 1
        try:
            for _ in range(SAMPLES):
                check(document, operation, name, requests[name], server, mock)
        except AssertionError as problem:
            wrong += 1
            print(f"  {name}: {str(problem)[:600]}")
    server.finish()
    right = imported - wrong
    print(
        f"{spec['name']}: {len(operations)} JSON operations, {imported} imported, {right} called rightly"
    )
    return int(wrong > 0 or imported < MIN_SHARE * len(operations))


sys.exit(main(*sys.argv[1:]))
