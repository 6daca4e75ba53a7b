# The conformance scenarios of 2026-07-28 that need a feature which the runtime does not offer.
# `SCENARIO:CHECK` excuses that check alone. The suite fails if anything else fails or warns, or if
# one of these passes.
server:
  # Logging to the client. This wants `test_logging_tool`, to see its log withheld unless asked for.
  # No handler can send one, so a tool of that name would pass and show nothing.
  - server-stateless:sep-2575-server-no-log-without-loglevel

  # Sampling and roots, which this revision deprecates. The last two need sampling too.
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-multiple-input-requests
  # These want `test_missing_capability`, a tool that needs sampling.
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-rejects-undeclared-capability

  # Audio and embedded resources: a result is one text and any images.
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content # Its mixture includes a resource.

  # `$schema` and `$defs` in a listing: schemas are written out, as some clients refuse both.
  - json-schema-2020-12

  # Parameters mirrored in headers: a spec cannot mark one with `x-mcp-header`.
  - http-custom-header-server-validation
