# yaml-language-server: $schema=specsmith.schema.json
format: 1
name: "notes"
version: 0.1.0
description: Greets people.
tools:
  greet:
    description: Say hello to someone.
    effect: read
    input:
      name:
        description: Who to greet.
        type: string
        required: true
        positional: true
        maxLength: 100
    examples:
      - {name: world}
