# The conformance scenarios of the revisions with a handshake that need a feature which the runtime
# does not offer. The suite fails if any other scenario fails, or if one of these passes.
server:
  # Resources: the server declares the tools capability alone.
  - resources-list
  - resources-read-binary
  - resources-read-text
  - resources-subscribe
  - resources-templates-read
  - resources-unsubscribe

  # Prompts.
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list

  # Completion, which is for the arguments of prompts and resources.
  - completion-complete

  # Logging to the client: logs go to stderr.
  - logging-set-level
  - tools-call-with-logging

  # Sampling and elicitation: a handler cannot ask the client for anything.
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - tools-call-elicitation
  - tools-call-sampling

  # Audio and embedded resources: a result is one text and any images.
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content # Its mixture includes a resource.

  # `$schema` and `$defs` in a listing: schemas are written out, as some clients refuse both.
  - json-schema-2020-12
