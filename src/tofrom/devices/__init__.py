"""One small contract for a device, and the back ends that keep it."""
