"""What a SPIR-V function's instructions do, as far as can be told without running them."""

from collections.abc import Callable, Iterator, Mapping

from oneshade.device.undefined.writer import Writer
from oneshade_slang import Origin
from oneshade_slang import spirv as op

Function = list[op.Instruction]


def with_lines(
    function: Function, users: Mapping[int, str]
) -> Iterator[tuple[op.Instruction, Origin | None]]:
    """Each instruction, with the user's line that it belongs to. `users` has their files, by OpString."""
    is_users = next((each[1] in users for each in function if each[0] == op.LINE), False)
    line = None
    for each in function:
        if each[0] == op.LINE and each[1] in users:
            line = Origin(users[each[1]], each[2])
        elif each[0] == op.LINE and not is_users:  # In a user's function, it is of a call that was inlined.
            line = None
        yield each, line


class Flow:
    """The blocks of one function. `acts` says whether a function, by its id, has effects."""

    def __init__(self, writer: Writer, function: Function, acts: Callable[[int], bool]) -> None:
        self._writer, self._acts = writer, acts
        self._bases = {each[2]: each[3] for each in function if each[0] in op.ACCESS_CHAINS}
        self._blocks: dict[int, Function] = {}
        block: Function = []
        for each in function[:-1]:
            if each[0] == op.LABEL:
                block = self._blocks[each[1]] = []
            block.append(list(each))  # Instrumenting edits calls.

    def is_effect(self, each: op.Instruction) -> bool:
        """Whether an instruction changes anything beyond its own invocation."""
        if each[0] == op.STORE:
            return not self._writer.is_local(each[1])
        if each[0] == op.FUNCTION_CALL:
            return self._acts(each[3])
        return each[0] in (op.IMAGE_WRITE, *op.ATOMICS, *op.DISCARDS)

    def chosen_by(self, branch: op.Instruction, merge: int) -> set[int] | None:
        """The variables that a branch may set before its ways meet at `merge`, unless it decides more."""
        variables, seen, ahead = set(), {merge}, op.targets(branch)
        while ahead:
            if (label := ahead.pop()) in seen:
                continue
            seen.add(label)
            for each in self._blocks[label]:
                if self.is_effect(each) or each[0] in (op.RETURN, op.RETURN_VALUE):
                    return None
                pointers = {op.STORE: each[1:2], op.FUNCTION_CALL: each[4:]}.get(each[0], ())
                variables |= {self._root(pointer) for pointer in pointers if self._writer.is_local(pointer)}
            ahead += op.targets(self._blocks[label][-1])
        return variables

    def _root(self, pointer: int) -> int:
        return self._root(self._bases[pointer]) if pointer in self._bases else pointer
