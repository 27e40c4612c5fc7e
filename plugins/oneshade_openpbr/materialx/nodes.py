"""A pattern as a graph of plain nodes, in which arithmetic on constants is already done."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from oneshade_openpbr.materialx.document import Element

SIZES = {"boolean": 1, "integer": 1, "float": 1, "vector2": 2, "vector3": 3, "color3": 3}
SIZES |= {"vector4": 4, "color4": 4, "matrix33": 9, "matrix44": 16}


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """One output of a node. A "constant" or a "parameter" has a `value`: numbers, text or a path.

    `origin` is the element that it stands for. For a constant, that is the port that holds the value.
    """

    kind: str
    type: str
    inputs: Mapping[str, Node] = field(default_factory=dict)
    value: Any = None
    origin: Element | None = None
    output: str = ""  # Of a node that has several.

    def __str__(self) -> str:
        return str(self.origin or f"a {self.kind}")

    @property
    def is_constant(self) -> bool:
        return self.kind == "constant"

    @property
    def is_uniform(self) -> bool:
        return self.kind in ("constant", "parameter")

    def equals(self, value: Any) -> bool:
        return self.is_constant and bool(np.all(self.value == value))

    def setting(self, name: str, default: Any) -> Any:
        """The value of an input that does not vary over the surface, or else `default`."""
        return self.inputs[name].value if name in self.inputs and self.inputs[name].is_uniform else default

    @cached_property
    def depth(self) -> int:
        return 1 + max((each.depth for each in self.inputs.values()), default=0)

    @cached_property
    def affine(self) -> tuple[Node, Any] | None:
        """If it is an affine function of one image or texcoord: that, and its values at 0 and each axis."""
        if self.kind in ("image", "texcoord"):
            return self, np.eye(SIZES[self.type] + 1, SIZES[self.type], -1)
        forms = {name: each.affine for name, each in self.inputs.items() if not each.is_constant}
        leaves = {form and form[0] for form in forms.values()}
        choices = _LINEAR_IN.get(self.kind, "").split(",")
        is_linear = any(forms.keys() <= set(names.split()) for names in choices)
        if not is_linear or len(leaves) != 1 or not (leaf := leaves.pop()):
            return None
        values = self._computed({name: form[1] for name, form in forms.items() if form})
        return None if values is None else (leaf, values)

    def _computed(self, given: Mapping[str, Any]) -> Any:
        """Its value, with those inputs that vary `given`. None if its formula is not known here."""
        names, formula = _FORMULAS.get(self.kind, ("", None))
        types = [self.type, *(each.type for each in self.inputs.values())]
        if not formula or set(names.split()) - self.inputs.keys() or any(SIZES.get(t, 9) > 4 for t in types):
            return None
        with np.errstate(all="ignore"):
            value = formula(*(given.get(name, self.inputs[name].value) for name in names.split()))
        value = value[..., : SIZES[self.type]]
        return value if np.isfinite(value).all() else None


def padded(value: Any) -> Any:
    """As four numbers. One stands for all; otherwise the third is 0 and the fourth is 1."""
    if value.shape[-1] == 1:
        return value.repeat(4, -1)
    return _combined(value, *np.array([[0.0], [0], [0], [1]])[value.shape[-1] :])


def _combined(*parts: Any) -> Any:
    rows = np.broadcast_shapes(*(each.shape[:-1] for each in parts))
    return np.concatenate([np.broadcast_to(each, (*rows, each.shape[-1])) for each in parts], -1)


def _turned(vector: Any, degrees: Any) -> Any:
    cos, sin = np.cos(np.radians(degrees[0])), np.sin(np.radians(degrees[0]))
    return vector @ np.array([[cos, -sin], [sin, cos]])


# Just enough to see that a translated surface, or a packed or placed image, needs no shader of its own.
_FORMULAS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": ("in1 in2", np.add),
    "subtract": ("in1 in2", np.subtract),
    "multiply": ("in1 in2", np.multiply),
    "divide": ("in1 in2", np.divide),
    "power": ("in1 in2", np.power),
    "mix": ("bg fg mix", lambda bg, fg, mix: bg + (fg - bg) * mix),
    "dotproduct": ("in1 in2", lambda a, b: (a * b).sum(-1, keepdims=True)),
    "extract": ("in index", lambda value, index: value[..., int(index[0]) :]),
    "convert": ("in", padded),
    "combine2": ("in1 in2", _combined),
    "combine3": ("in1 in2 in3", _combined),
    "rotate2d": ("in amount", _turned),
}
# The inputs that may vary together, while the result stays affine. Commas part the choices.
_LINEAR_IN = dict.fromkeys(("add", "subtract", "combine2", "combine3"), "in1 in2 in3")
_LINEAR_IN |= dict.fromkeys(("extract", "convert", "rotate2d"), "in")
_LINEAR_IN |= {"multiply": "in1, in2", "dotproduct": "in1, in2", "divide": "in1", "mix": "bg fg"}
_COMPARISONS = {"ifgreater": np.greater, "ifgreatereq": np.greater_equal, "ifequal": np.equal}


def constant(value: Any, type: str = "float", origin: Element | None = None) -> Node:
    return Node("constant", type, value=np.full(SIZES[type], value, float).clip(-1e30, 1e30), origin=origin)


def text(value: str) -> Node:
    return Node("constant", "string", value=value)


def apply(kind: str, type: str, *arguments: Node | float) -> Node:
    """A node of arithmetic, with its inputs in order."""
    names = "value1 value2 in1 in2" if kind in _COMPARISONS else _FORMULAS[kind][0]
    inputs = (each if isinstance(each, Node) else constant(each) for each in arguments)
    return simplified(Node(kind, type, dict(zip(names.split(), inputs, strict=True))))


def converted(node: Node, type: str) -> Node:
    return node if node.type == type else apply("convert", type, node)


def simplified(node: Node) -> Node:
    """A constant if its inputs are, the input that it passes on, or else the node itself."""
    if (chosen := _passed_on(node)) and chosen.type in SIZES:
        return converted(chosen, node.type)
    if all(each.is_constant for each in node.inputs.values()) and (value := node._computed({})) is not None:
        rounded = [float(f"{each:.15g}") for each in value]  # So that what should be 1 is 1.
        return constant(value != 0 if node.type == "boolean" else rounded, node.type, node.origin)
    return node


def _passed_on(node: Node) -> Node | None:
    """The one input that a node's constants choose."""
    inputs = node.inputs
    if node.kind in _COMPARISONS and "in1" in inputs:
        if inputs["value1"].is_constant and inputs["value2"].is_constant:
            holds = _COMPARISONS[node.kind](inputs["value1"].value, inputs["value2"].value)
            return inputs["in1" if holds else "in2"]
        is_moot = inputs["in2"].is_constant and inputs["in1"].equals(inputs["in2"].value)
        return inputs["in1"] if is_moot else None
    if node.kind == "switch" and inputs["which"].is_constant:
        return inputs.get(f"in{max(int(inputs['which'].value[0]), 0) + 1}")
    if node.kind == "mix":
        return inputs["bg"] if inputs["mix"].equals(0) else inputs["fg"] if inputs["mix"].equals(1) else None
    if node.kind == "multiply" and SIZES[node.type] <= 4:
        for factor, other in (inputs["in1"], inputs["in2"]), (inputs["in2"], inputs["in1"]):
            if factor.equals(0) or other.equals(1):
                return factor
    return None
