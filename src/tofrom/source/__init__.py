"""The only package that reads the user's code: its directives, statements and scopes."""
