format: 1
name: echo
version: 0.1.0
description: Says a text back.

tools:
  echo:
    description: Say a text back.
    effect: read
    input:
      text: {type: string, required: true, maxLength: 1000, description: What to say.}
