"""Findings, and their text, JSON and SARIF forms."""
