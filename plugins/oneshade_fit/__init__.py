"""The command `oneshade fit`."""

from functools import partial
from pkgutil import resolve_name

from oneshade.hooks import CommandType, hookimpl


@hookimpl
def oneshade_commands() -> list[CommandType]:
    summary = "Fit materials to a measurement, another model, or a folder of views."
    return [CommandType("fit", partial(resolve_name, "oneshade_fit.command:command"), summary)]
