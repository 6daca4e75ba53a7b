format: 1
name: greeter
version: 1.0.0
description: Greets people.
tools:
  greet:
    description: Say hello to someone.
    effect: read
    input:
      name: {type: string, required: true, positional: true, maxLength: 100, description: Who to greet.}
