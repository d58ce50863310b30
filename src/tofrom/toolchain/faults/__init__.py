"""Repairs of what the compilers refuse or get wrong. report/compiler_faults.toml lists them.

rewriting.py applies those that edit the source, and steps.py those that edit the IR.

The source is edited as the preprocessor has left it, so a repair sees directives that come from
macros and includes, and none that `#if` has removed. A construct that Flang refuses is rewritten
only after Flang has failed on it. One that is miscompiled is rewritten to mean the same, so the
rewrite does no harm once the compiler is mended.
"""
