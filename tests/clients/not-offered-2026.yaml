# The conformance scenarios of 2026-07-28 that need a feature which the runtime does not offer.
# `SCENARIO:CHECK` excuses that check alone. The suite fails if anything else fails or warns, or if
# one of these passes.
server:
  # Resources: the server declares the tools capability alone.
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  - resources-list
  - resources-read-binary
  - resources-read-text
  - resources-templates-read
  - sep-2164-resource-not-found

  # Prompts.
  - caching:sep-2549-prompts-list-caching-hints
  - input-required-result-non-tool-request
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list

  # Completion, which is for the arguments of prompts and resources.
  - completion-complete

  # Logging to the client. This wants `test_logging_tool`, to see its log withheld unless asked for.
  # No handler can send one, so a tool of that name would pass and show nothing.
  - server-stateless:sep-2575-server-no-log-without-loglevel

  # Sampling, elicitation and roots: a handler cannot ask the client for anything.
  - input-required-result-basic-elicitation
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  - input-required-result-missing-input-response
  - input-required-result-multi-round
  - input-required-result-multiple-input-requests
  - input-required-result-request-state
  - input-required-result-result-type
  - input-required-result-tampered-state
  # These want `test_missing_capability`, a tool that needs sampling.
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # This wants `test_streaming_elicitation`, to see that it asks in its result and not by a request.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream

  # Audio and embedded resources: a result is one text and any images.
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content # Its mixture includes a resource.

  # `$schema` and `$defs` in a listing: schemas are written out, as some clients refuse both.
  - json-schema-2020-12

  # Parameters mirrored in headers: a spec cannot mark one with `x-mcp-header`.
  - http-custom-header-server-validation
