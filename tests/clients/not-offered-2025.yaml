# The conformance scenarios of the revisions with a handshake that need a feature which the runtime
# does not offer. The suite fails if any other scenario fails, or if one of these passes.
server:
  # Logging to the client: logs go to stderr.
  - logging-set-level
  - tools-call-with-logging

  # Sampling, which 2026-07-28 deprecates.
  - tools-call-sampling

  # Audio and embedded resources: a result is one text and any images.
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content # Its mixture includes a resource.

  # `$schema` and `$defs` in a listing: schemas are written out, as some clients refuse both.
  - json-schema-2020-12
