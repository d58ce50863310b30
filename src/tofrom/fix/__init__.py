"""`tofrom fix`: edit directives, and keep the edits that a run bears out."""
