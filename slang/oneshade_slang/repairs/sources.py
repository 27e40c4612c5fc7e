"""Repairs of an author's text, before the compiler reads it. Every line keeps its number."""

import re

from oneshade_slang.text import blank
from oneshade_slang.tree import Tree

_ARGUMENTS = r"\s*\((?:[^()]|\([^()]*\))*\)"
# A register stands after a colon, or in a macro that does.
_SEMANTIC = re.compile(rf"((?::|#\s*define\b.*?|\\)\s*)\b((?:register|packoffset){_ARGUMENTS})")
_SLOT = rf"\b(?:(?:vk|gl)(?:::|_)binding{_ARGUMENTS}|(?:vk(?:::|_))?(?:push_constant|combinedImageSampler)\b)"
_ATTRIBUTE = rf"\[\[\s*{_SLOT}\s*\]\]|\[\s*{_SLOT}\s*\]|(?<=\[){_SLOT}\s*,|,\s*{_SLOT}(?=\s*[],])"
# Slang has no WGSL for normalised texels. The format of the texture that is bound says as much.
_NEEDLESS = re.compile(rf"{_ATTRIBUTE}|(?<=<)\s*[us]norm(?=\s+\w)")
_CONSTANT = r"(?:[ +*]*(?:\d\w*\b|sizeof\(\w+\)))+ *"
_REPLACEMENTS = {
    r"\btbuffer(?=\s+\w)": "cbuffer",  # They differ only in their class of register.
    r"(Texture\w+\s*<\s*)(?:half|float16_t)(?=[1-4]?\s*[>,])": r"\1float",  # Slang has no WGSL for these,
    r"(StructuredBuffer\s*<\s*)bool(?=[2-4]\s*[>,])": r"\1uint",  # and no valid SPIR-V for these.
    # At an address that it knows, its WGSL moves a whole array as one word.
    rf"(\.(?:Load\s*<[^;()]*>|Store(?:<[^;()]*>)?)\s*\()({_CONSTANT})(?=[,)])": r"\1__unfolded(\2)",
}
_SWIZZLE = "[xyzw]{2,4}|[rgba]{2,4}"
_SET_SWIZZLES = re.compile(rf"\.({_SWIZZLE})\.({_SWIZZLE})(?=\s*(?:[-+*/%&|^]|<<|>>)?=[^=])")
_COMPONENTS = dict(zip("xyzwrgba", [0, 1, 2, 3] * 2, strict=True))


def repaired(text: str, tree: Tree) -> str:
    """The text of a file in a tree, as the compiler can take it."""
    text = _without_slots(text)
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    return _SET_SWIZZLES.sub(lambda found: _one_swizzle(found, tree), text)


def _without_slots(text: str) -> str:
    """The text with no registers, bindings or offsets. Everything is bound and packed by name.

    HLSL numbers each class of register apart, so `b0` and `t0` would share a binding, and a space may lie
    beyond WebGPU's four groups.
    """
    if "register" in text or "packoffset" in text:
        text = _SEMANTIC.sub(lambda found: found[1] + "NO_SLOT" + blank(found[2])[len("NO_SLOT") :], text)
    return _NEEDLESS.sub(lambda found: blank(found[0]), text)


def _one_swizzle(found: re.Match[str], tree: Tree) -> str:
    """Slang's code for `v.zyx.xy = a` is invalid, so it becomes `v.zy = a`, unless `zyx` may be a field."""
    outer, picks = found[1], [_COMPONENTS[letter] for letter in found[2]]
    field = re.compile(rf"[\w>]\s+{outer}\s*[;,:{{]")
    if max(picks) >= len(outer) or any(field.search(file.source.code) for file in tree.reached()):
        return found[0]
    return "." + "".join(outer[pick] for pick in picks)
