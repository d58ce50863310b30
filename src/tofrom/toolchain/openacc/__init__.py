"""Lowering OpenACC to calls of the runtime, and to `target` constructs. See docs/openacc.md."""
