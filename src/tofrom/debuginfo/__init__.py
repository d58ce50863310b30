"""Names for addresses, from debug information. Imported only when a finding is worded."""
