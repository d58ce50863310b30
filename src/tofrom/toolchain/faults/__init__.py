"""Repairs of what the compilers refuse or get wrong. report/compiler_faults.toml lists them.

rewriting.py applies those that edit the source, and steps.py those that edit the IR.
"""
