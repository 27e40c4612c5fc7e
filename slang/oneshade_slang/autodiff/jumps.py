"""Rewrites `break`, `continue` and `return` as flags that later statements test."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

Node = tuple[Any, ...]
"""An expression or a statement: its kind, then its parts."""

_JUMPS = ("break", "continue", "return")
_TAKEN = {"loop": ("break", "continue"), "switch": ("break",)}


class Loop(NamedTuple):
    """It runs `body` until `ends` is true after a turn. `first` is its first statement, as it was written."""

    body: list[Node]
    ends: Node
    first: Node


def without_jumps(statements: list[Node], flags: Mapping[str, str]) -> list[Node]:
    """The same statements, in which each kind of jump sets its one of `flags`, and skips what follows."""
    done: list[Node] = []
    for index, each in enumerate(statements):
        match each:
            case (jump,):
                return [*done, ("assign", ("name", flags[jump]), ("literal", "true"))]
            case "if", test, then, otherwise if _ends_in_jump(then) or _ends_in_jump(otherwise):
                sides = (without_jumps(side + statements[index + 1 :], flags) for side in (then, otherwise))
                return [*done, ("if", test, *sides)]
            case "if", test, then, otherwise:
                done.append(("if", test, without_jumps(then, flags), without_jumps(otherwise, flags)))
            case ("loop" | "switch") as kind, body:
                own = {jump: f"{jump} {id(body)}" for jump in _TAKEN[kind]}
                inner, jumps = {**flags, **own}, _jumps(body)
                turn = [*(("flag", name) for name in own.values()), *without_jumps(body, inner)]
                if kind == "switch" or (_ends_in_jump(body) and "continue" not in jumps):
                    done += turn
                else:
                    ends = _any(inner[jump] for jump in jumps - {"continue"})
                    done.append(("loop", Loop(turn, ends, body[0] if body else ())))
            case _:
                done.append(each)
        if jumps := _jumps([each]):
            rest = without_jumps(statements[index + 1 :], flags)
            return [*done, ("if", _any(flags[jump] for jump in jumps), [], rest)]
    return done


def _ends_in_jump(statements: list[Node]) -> bool:
    return bool(statements) and statements[-1][0] in _JUMPS


def _jumps(statements: list[Node]) -> set[str]:
    """The kinds of jump that may leave these statements."""
    found = {kind for kind, *_ in statements if kind in _JUMPS}
    for kind, *parts in statements:
        blocks = (part for part in parts if isinstance(part, list))
        found.update(jump for block in blocks for jump in _jumps(block) if jump not in _TAKEN.get(kind, ()))
    return found


def _any(flags: Iterable[str]) -> Node:
    names: list[Node] = [("name", flag) for flag in sorted(flags)]
    return functools.reduce(lambda a, b: ("operator", "||", [a, b]), names or [("literal", "false")])
