"""What the runtime tells its subscribers, and the evidence that it and they hand back."""
