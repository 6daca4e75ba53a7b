"""Seeded arguments for a tool, made from its original schema: good ones, and ones with a flaw."""

import copy
import random
import re

RANDOM_SAMPLES = 100
ODD_VALUES = [None, True, 0, -1, 7, 2.5, 2**53, "", "word", "7", [], ["word"], [7], [None], [{}]]
ODD_VALUES += [{}, {"key": "word"}, {"key": 7}]
PLAIN_VALUES = {
    "string": ["word", "", "two words", "é"],
    "integer": [1, 2, 50],
    "number": [1, 0.5, 50],
    "boolean": [True, False],
    "null": [None],
}
FORMATTED = {"uri": "https://example.com/a", "date-time": "2026-03-31T09:00:00Z"}
PATTERNED = ["word", "7", "7d", "a1" * 5, "a1" * 8, "a1" * 16]


def generate(schema, seed):
    """Random valid arguments, then a full set with each odd value put at each position."""
    dice = random.Random(seed)
    samples = [fitting(schema, dice, dice.random()) for _ in range(RANDOM_SAMPLES)]
    full = fitting(schema, dice, 1)
    odd_values = ODD_VALUES + list(edges(schema))
    for path in places(full):
        samples += [changed(full, path, [value]) for value in odd_values]
        samples.append(changed(full, path, []))
        if isinstance(path[-1], str):
            samples.append(changed(full, (*path[:-1], "undeclared"), [1]))
    return [*samples, {}, {**full, "undeclared": 1}]


def fitting(schema, dice, fullness):
    if not isinstance(schema, dict):
        return dice.choice(ODD_VALUES)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return fitting(choices[0] if fullness == 1 else dice.choice(choices), dice, fullness)
    if "const" in schema:
        return schema["const"]
    if schema.get("format") in FORMATTED:
        return FORMATTED[schema["format"]]
    if "pattern" in schema:
        fits = [text for text in PATTERNED if re.search(schema["pattern"], text)]
        return dice.choice(fits or PATTERNED)
    if "enum" in schema:
        return dice.choice(schema["enum"])
    kind = schema.get("type")
    kind = dice.choice(kind) if isinstance(kind, list) else kind
    if kind == "array" and isinstance(schema.get("items"), list):
        return [fitting(item, dice, fullness) for item in schema["items"]]
    if kind == "array":
        count = max(schema.get("minItems", 0), 1 if fullness == 1 else dice.randrange(4))
        return [fitting(schema.get("items"), dice, fullness) for _ in range(count)]
    if kind == "object":
        fields = schema.get("properties", {"key": schema.get("additionalProperties")})
        return {
            name: fitting(field, dice, fullness)
            for name, field in fields.items()
            if name in schema.get("required", []) or dice.random() < fullness
        }
    if kind in ("integer", "number") and dice.random() < 0.5:
        return schema.get("minimum", 1)
    return dice.choice(PLAIN_VALUES.get(kind, ODD_VALUES))


def edges(schema):
    """Every enum value, and the numbers on and beside every bound."""
    if isinstance(schema, list):
        for part in schema:
            yield from edges(part)
    elif isinstance(schema, dict):
        for key, part in schema.items():
            if key == "enum" and isinstance(part, list):
                yield from part
            elif key.lower().endswith(("minimum", "maximum")) and isinstance(part, int | float):
                yield from (part - 1, part, part + 1)
            else:
                yield from edges(part)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(part, (*path, key))


def changed(value, path, replacement):
    """A copy with the one value in `replacement` at `path`, or with nothing there."""
    owner = value = copy.deepcopy(value)
    for key in path[:-1]:
        owner = owner[key]
    if replacement:
        owner[path[-1]] = replacement[0]
    else:
        del owner[path[-1]]
    return value
