"""Every change that is made to the compiler's output. `table` lists them, with the versions that need them.

Prefer a compiler option, or a definition in prelude.meta.slang, to a new one. `sources` edits the input.
"""
