"""Where data moves, and which of that is wasted. Nothing here is imported without --profile."""
