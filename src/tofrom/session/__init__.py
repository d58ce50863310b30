"""The one place that wires the parts together inside a running program."""
