"""A server that FastMCP makes from an OpenAPI document. Its argument is the upstream's address."""

import sys

from fastmcp import FastMCP

get_item = {
    "operationId": "get_item",
    "summary": "Get an item.",
    "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
    "responses": {"200": {"description": "The item."}},
}
document = {
    "openapi": "3.1.0",
    "info": {"title": "shop", "version": "0.1.0"},
    "servers": [{"url": sys.argv[1]}],
    "paths": {"/items/{id}": {"get": get_item}},
}

# The banner would also ask PyPI for a newer version.
FastMCP.from_openapi(document).run(show_banner=False, log_level="ERROR")
