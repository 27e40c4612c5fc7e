"""The lab, which shows materials live in a browser, and the commands that put its comparisons on paper."""

from functools import partial
from pkgutil import resolve_name

from oneshade.hooks import CommandType, hookimpl

_COMMANDS = {
    "lab": "See and compare materials live, in a browser.",
    "ab": "Draw one frame under two settings, with their difference.",
    "sweep": "Draw a labelled sheet as one or two settings vary.",
    "turntable": "Save an animation that goes once around a scene.",
}


@hookimpl
def oneshade_commands() -> list[CommandType]:
    return [
        CommandType(name, partial(resolve_name, f"oneshade_lab.commands:{name}"), summary)
        for name, summary in _COMMANDS.items()
    ]
