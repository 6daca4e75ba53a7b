"""Compares compiled input schemas with the originals.

Each tool gets 100 seeded samples that fit its original schema, and then odd values, bounds and enum
values at each place. A tool is exact if its name and input have no note, and on every sample:

- `jsonschema` gives the same verdict for the original and for the schema that our server checks.
  Null for a plain optional parameter is removed first, and an original that lists keys and is
  silent on others is read as refusing them.
- What the original accepts passes the compiled server's checks and becomes its Rust type.

Outputs are imported but not compared. The run also fails if a tool differs and has no note.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import samples
from jsonschema import Draft202012Validator, FormatChecker

LEAST_SHARE = 0.98
COLUMNS = ["tools", "exact", "same verdicts", "listed alike", "samples", "accepted"]


def main(specs, binary):
    total, failures = Counter(), []
    print(f"{'':12}", *(f"{column:>14}" for column in COLUMNS))
    for wire in sorted(specs.glob("*.wire")):
        counts = compare_server(wire, binary, failures)
        print(f"{wire.stem:12}", *(f"{counts[column]:14}" for column in COLUMNS))
        total += counts
    print(f"{'all':12}", *(f"{total[column]:14}" for column in COLUMNS))
    share = total["exact"] / total["tools"]
    print(f"{share:.1%} of the tools carry over exactly.")
    if share < LEAST_SHARE:
        failures.append(f"That is less than {LEAST_SHARE:.0%}.")
    sys.exit("\n".join(failures) or None)


def compare_server(wire, binary, failures):
    messages = [json.loads(line) for line in wire.read_text().splitlines()]
    tools = [tool for message in messages for tool in message.get("result", {}).get("tools", [])]
    for tool in tools:
        tool["inputSchema"] = {"type": "object", "properties": {}} | tool["inputSchema"]
    noted = re.findall(
        r"^note: ([\w-]+)(?::|\.input)", wire.with_suffix(".notes").read_text(), re.MULTILINE
    )
    asked = [
        [wire.stem, tool["name"], samples.generate(tool["inputSchema"], tool["name"])]
        for tool in tools
    ]
    answers = subprocess.check_output([binary], input="\n".join(map(json.dumps, asked)), text=True)
    counts = Counter(tools=len(tools))
    for tool, (_, name, tried), answer in zip(tools, asked, answers.splitlines(), strict=True):
        ours = json.loads(answer)
        if ours is None:
            continue
        original, schema = tool["inputSchema"], json.loads(ours["schema"])
        plain = [without_optional_nulls(sample, schema) for sample in tried]
        expected = verdicts(original, plain)
        differing = differences(tried, expected, verdicts(schema, plain))
        # Whatever the original accepts, nulls included, must pass the real runtime.
        taken = zip(tried, verdicts(original, tried), ours["reached"], strict=True)
        differing += [sample for sample, is_taken, reached in taken if is_taken and not reached]
        if differing and name not in noted:
            failures.append(f"{wire.stem} {name} differs with no note, on {differing[0]}")
        if len(set(expected)) < 2:
            failures.append(f"{wire.stem} {name} needs both good and bad samples")
        listed = json.loads(ours["listing"])["inputSchema"]
        counts["exact"] += not differing and name not in noted
        if differing or name in noted:
            print(f"Not exact: {wire.stem} {name}", file=sys.stderr)
        counts["same verdicts"] += not differing
        counts["listed alike"] += verdicts(listed, plain) == expected
        counts.update(samples=len(tried), accepted=sum(expected))
    return counts


def verdicts(schema, tried):
    root = closed({"additionalProperties": False} | schema)
    validator = Draft202012Validator(root, format_checker=FormatChecker())
    return [validator.is_valid(sample) for sample in tried]


def differences(tried, expected, found):
    return [
        sample for sample, one, other in zip(tried, expected, found, strict=True) if one != other
    ]


def closed(schema):
    """An object with `properties` and no `additionalProperties` is taken to refuse other keys."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(part) for key, part in schema.items()}
    if schema.get("type") == "object" and schema.get("properties"):
        schema.setdefault("additionalProperties", False)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    return schema


def without_optional_nulls(value, schema):
    if isinstance(value, list):
        return [without_optional_nulls(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    return {
        name: without_optional_nulls(part, fields.get(name, {}))
        for name, part in value.items()
        if part is not None
        or name not in fields
        or name in schema.get("required", [])
        or {"type": "null"} in fields[name].get("anyOf", [])
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
