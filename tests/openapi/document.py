"""An OpenAPI document's operations, and sample values for its schemas."""

import json
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import rstr
import yaml

METHODS = ["get", "put", "post", "delete", "options", "head", "patch"]
FORMATS = {
    "date": "2026-03-31",
    "date-time": "2026-03-31T09:00:00+02:00",
    "uri": "https://example.com/a?b=c",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "email": "ann@example.com",
    "byte": "YWJj",
}
# Below this depth a sample has only what is required.
FULL_DEPTH = 3


class Loader(yaml.CSafeLoader):
    """Leaves dates as text, as JSON does."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)


def load(path):
    text = Path(path).read_text()
    return json.loads(text) if text.lstrip().startswith("{") else yaml.load(text, Loader)


@dataclass
class Operation:
    method: str
    path: str
    parameters: list
    # The media type object of its JSON body, if it has one.
    body: dict | None
    is_json: bool
    security: list


class Document:
    def __init__(self, path):
        self.root = load(path)
        self.random = random.Random(1)
        self.texts = rstr.Rstr(self.random)

    def resolve(self, value):
        while isinstance(value, dict) and "$ref" in value:
            target = self.root
            for key in value["$ref"].split("/")[1:]:
                target = target[key.replace("~1", "/")]
            value = target | {key: own for key, own in value.items() if key != "$ref"}
        return value

    def operations(self) -> Iterator[Operation]:
        for path, item in self.root["paths"].items():
            for method in filter(item.__contains__, METHODS):
                keys = item[method]
                written = item.get("parameters", []) + keys.get("parameters", [])
                parameters = {(one["in"], one["name"]): one for one in map(self.resolve, written)}
                content = self.resolve(keys.get("requestBody", {})).get("content", {})
                body = content.get("application/json")
                security = keys.get("security") or self.root.get("security") or []
                is_json = body is not None or not content
                yield Operation(
                    method.upper(), path, [*parameters.values()], body, is_json, security
                )

    def plain(self, schema):
        """The schema with its `allOf` merged, and one choice taken from each union."""
        schema = dict(self.resolve(schema)) if isinstance(schema, dict) else {}
        parts = list(schema.pop("allOf", []))
        for key in ["oneOf", "anyOf"]:
            choices = [one for one in schema.pop(key, []) if one.get("type") != "null"]
            parts += [self.random.choice(choices)] if choices else []
        for part in map(self.plain, parts):
            properties = dict(schema.get("properties", {}))
            for name, own in part.get("properties", {}).items():
                properties[name] = {"allOf": [properties[name], own]} if name in properties else own
            required = schema.get("required", []) + part.get("required", [])
            if "enum" in schema and "enum" in part:
                part["enum"] = [one for one in schema["enum"] if one in part["enum"]] or part[
                    "enum"
                ]
            schema |= (
                part | {"required": required} | ({"properties": properties} if properties else {})
            )
        return schema

    def sample(self, schema, depth=0):
        schema = self.plain(schema)
        values = [schema["const"]] if "const" in schema else schema.get("enum", [])
        if values := [value for value in values if value is not None]:
            return self.random.choice(values)
        implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
        kinds = schema.get("type", implied)
        kinds = [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]
        match self.random.choice(kinds or [None]):
            case "object":
                return self.object(schema, depth)
            case "array":
                count = max(schema.get("minItems", 0), 2 if depth < FULL_DEPTH else 0)
                items = [self.sample(schema.get("items"), depth + 1) for _ in range(count)]
                if schema.get("uniqueItems"):
                    items += [self.sample(schema.get("items"), depth + 1) for _ in range(8)]
                    items = list({json.dumps(item): item for item in items}.values())[:count]
                return items[: schema.get("maxItems")]
            case "integer" | "number":
                return min(
                    math.ceil(max(schema.get("minimum", 0), 0)) + 1, schema.get("maximum", 1 << 62)
                )
            case "boolean":
                return self.random.random() < 0.5
            case "string":
                return self.text(schema)
        return None

    def object(self, schema, depth):
        properties = dict.fromkeys(schema.get("required", [])) | schema.get("properties", {})
        if not properties and schema.get("additionalProperties", True) is not False:
            return {"key": self.sample(schema.get("additionalProperties"), depth + 1)}
        return {
            name: self.sample(field, depth + 1)
            for name, field in properties.items()
            if (depth < FULL_DEPTH or name in schema.get("required", []))
            and not self.plain(field).get("readOnly")
        }

    def text(self, schema):
        shortest, longest = schema.get("minLength", 0), schema.get("maxLength", 1 << 20)
        if schema.get("format") in FORMATS:
            return FORMATS[schema["format"]]
        if "pattern" in schema:
            tries = (self.texts.xeger(schema["pattern"]) for _ in range(1000))
            tries = (text for text in tries if text.isprintable())
            return next(text for text in tries if max(shortest, 1) <= len(text) <= longest)
        return f"a b&c=é?#{self.random.randrange(1000)}".ljust(shortest, "x")[:longest]
