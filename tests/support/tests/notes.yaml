format: 1
name: notes
version: 0.1.0
description: A server for the harness to be tried on.
errors: json
error_codes:
  full: There is no room.
  missing: No such note.
tools:
  add_note:
    description: Save a note.
    errors: [full]
    input:
      text: {type: string, required: true, description: What to save.}
    output:
      type: object
      fields:
        id: {type: string, required: true, description: Its id.}
        pid: {type: integer, description: Who saved it.}
        note: {type: string, description: Anything else.}
    examples:
      - {text: Buy milk}
  take_over:
    description: Always refuses.
    errors: [missing]
  tidy:
    description: A command only.
    cli: tidy up
    mcp: false
