format: 1
name: everything
command: every
version: 1.2.3
description: Uses every key of the format.
instructions: Call echo first.
errors: json
calls: in_order

error_codes:
  not_found: Nothing has that name.
  forbidden: The room does not allow it.

permissions:
  read: See a room.
  change: Alter a room.

types:
  Level: {description: How loud., enum: [quiet, very-loud]}
  Tag: {type: string, pattern: '^[a-z]+$', description: One lower-case word.}
  Pause: {type: duration, minimum: 1s, maximum: 1h}
  Point:
    description: A place.
    fields:
      x: {type: number, required: true}
      y: {type: number, default: 0.5}
  Report:
    fields:
      level: {type: Level, required: true}
      owner: {type: string, required: true, nullable: true}
      note: string
      took: {type: duration, required: true}

parameters:
  room: {enum: [hall, attic], default: hall, env: EVERY_ROOM, description: Where to act.}

tools:
  echo:
    title: Echo
    description: Return the parameters as the handler saw them.
    group: Basics
    effect: read
    permission: none
    input:
      text: {type: string, required: true, positional: true, minLength: 1, maxLength: 9}
      count: {type: integer, minimum: 0, default: 2, nullable: true}
      offset: integer
      ratio: {type: number, minimum: 0, maximum: 1}
      enter: {type: boolean, default: true}
      level: {type: Level, default: quiet}
      tags: {type: array, items: Tag, minItems: 1, maxItems: 3, uniqueItems: true}
      wait: {type: Pause, default: 90s}
      limit: duration
      labels: {type: object, additionalProperties: {type: integer}}
      path: {type: array, items: Point}
      style: {fields: {weight: {enum: [thin, bold], required: true}}}
      extra: any
      size: {anyOf: [{type: integer, minimum: 1}, {enum: [all]}, {type: array, items: Tag}]}
    output: any
    examples:
      - {text: hi}
      - {text: hi, tags: [a, b], wait: 1h, path: [{x: 1}], labels: {a: -1}, extra: [null]}
  report:
    description: Describe a room.
    effect: read
    uses: [room]
    permission: read
    output: Report
    structured: true
  clear:
    description: Empty a room.
    effect: destructive
    cli: room clear
    uses: [room]
    permission: change
    errors: [not_found, forbidden]
  list:
    description: List what is in the rooms.
    effect: read
    permission: none
    idempotent: true
    open_world: false
    cli: room list
    output: {type: array, items: {fields: {name: {type: string, required: true}}}}
  picture:
    description: Draw a room.
    effect: write
    permission: none
    mcp: false
    output: content
