"""Every change that is made to the compiler's output. `table` lists them, with the versions that need them.

Prefer a compiler option, or a change to the source, to a new one.
"""
