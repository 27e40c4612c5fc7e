"""The command `oneshade fit`."""

from typing import Any

from oneshade.hooks import CommandType, hookimpl


@hookimpl
def oneshade_commands() -> list[CommandType]:
    return [
        CommandType("fit", _command, "Fit materials to a measurement, another model, or a folder of views.")
    ]


def _command() -> Any:
    from oneshade_fit.command import command

    return command
