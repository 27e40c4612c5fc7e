"""Has Slang differentiate a function whose source says nothing of derivatives.

Slang wants `[Differentiable]` on every function and interface on the way. That would break each plugin
without it, and slow every compile. So a unit with a `Derivative` is compiled twice. The first time gives
HLSL, in which generics and interfaces have become plain functions. `hlsl` reads that, `jumps` makes its
control flow plain, `inlining` cuts it down to what this variant runs, and `marking` writes it out as Slang
with the attributes. The second compile differentiates it. What is not understood is refused.
"""

from oneshade_slang.autodiff.derivative import differentiated, refusal, undifferentiated

__all__ = ["differentiated", "refusal", "undifferentiated"]
