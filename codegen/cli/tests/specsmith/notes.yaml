format: 1
name: notes
version: 0.1.0
description: Keep short notes.
instructions: Call index first.
errors: json
error_codes:
  full: There is no room.
permissions:
  change: Add and delete notes.
types:
  Place:
    description: A point on a map.
    fields:
      north: {type: number, minimum: -90, maximum: 90, required: true, description: Latitude.}
  Note:
    description: One saved note.
    fields:
      id: {type: integer, required: true, description: Its number.}
      from: {type: Place, required: true, nullable: true, description: Where it was begun.}
      to: {type: Place, description: Where it was finished.}
tools:
  add_note:
    description: Save a note. It is kept until it expires.
    group: Notes
    effect: write
    cli: add
    permission: change
    errors: [full]
    input:
      text: {type: string, required: true, positional: true, maxLength: 500, description: What to save.}
      colour: {type: string, enum: [red, green], default: green, description: Its label.}
      tags: {type: array, items: {type: string, pattern: '^(a\|b|c)$'}, maxItems: 8, description: Words to find it by.}
      expires: {type: duration, maximum: 1h, description: How long to keep it.}
      sync: {type: boolean, default: true, description: Wait for the disk.}
      author: {type: string, env: NOTES_AUTHOR, description: Who wrote it.}
      extra: {type: object, additionalProperties: {type: integer}, description: Counters.}
    output: Note
    examples:
      - {text: Buy milk, tags: [c], sync: false, extra: {a: 1}}
      - {text: "-it's", colour: red}
  index:
    description: List the notes.
    effect: read
    permission: none
  tidy:
    description: Drop expired notes.
    group: Notes
    effect: destructive
    cli: store tidy
    mcp: false
    permission: none
