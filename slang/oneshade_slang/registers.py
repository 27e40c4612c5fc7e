"""Takes the author's own slots out of a source, before the compiler reads it.

HLSL numbers each class of register apart, so `b0` and `t0` would share a binding, and a space may lie beyond
WebGPU's four groups. Everything is bound and packed by name, so the compiler may choose the numbers.
"""

import re

_ARGUMENTS = r"\s*\((?:[^()]|\([^()]*\))*\)"
# One stands after a colon, or in a macro that does.
_SEMANTIC = re.compile(rf"((?::|#\s*define\b.*?|\\)\s*)\b((?:register|packoffset){_ARGUMENTS})")
_SLOT = rf"\b(?:(?:vk|gl)(?:::|_)binding{_ARGUMENTS}|(?:vk(?:::|_))?(?:push_constant|combinedImageSampler)\b)"
_ATTRIBUTE = rf"\[\[\s*{_SLOT}\s*\]\]|\[\s*{_SLOT}\s*\]|(?<=\[){_SLOT}\s*,|,\s*{_SLOT}(?=\s*[],])"
# Slang has no WGSL for normalised texels. The format of the texture that is bound says as much.
_NEEDLESS = re.compile(rf"{_ATTRIBUTE}|(?<=<)\s*[us]norm(?=\s+\w)")


def without_registers(text: str) -> str:
    """The text with no registers, bindings or offsets. All else stays at its line and column."""
    if "register" in text or "packoffset" in text:
        text = _SEMANTIC.sub(lambda found: found[1] + "NO_SLOT" + _blank(found[2])[len("NO_SLOT") :], text)
    text = re.sub(r"\btbuffer(?=\s+\w)", "cbuffer", text)  # They differ only in their class of register.
    return _NEEDLESS.sub(lambda found: _blank(found[0]), text)


def _blank(text: str) -> str:
    return re.sub(r"\S", " ", text)
