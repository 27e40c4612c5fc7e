"""The `oneshade` command. Exit status: 0 success, 1 a check failed, 2 bad input or no usable device."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import oneshade
from oneshade import files, inputs, registry
from oneshade.cli.arguments import (
    SOURCE_OPTIONS,
    backend_option,
    material_option,
    open_scene,
    render_options,
    scene_options,
    source_options,
    take_render_options,
)
from oneshade.errors import Error, OneshadeWarning, choices, printable
from oneshade.options import spelling
from oneshade.plumbing.terminal import progress_bar

__all__ = [
    "backend_option",
    "main",
    "material_option",
    "open_scene",
    "progress_bar",
    "render_options",
    "scene_options",
    "source_options",
    "take_render_options",
]

# Each is `command` in a module beside this one, imported only when it runs.
COMMANDS = {
    "render": ("render", "Render a model, a scene file or a built-in scene."),
    "batch": ("batch", "Render many models, or many views of one, into a folder."),
    "publish": ("publish", "Write a scene as one HTML file that draws it with WebGPU."),
    "list": ("listing", "List materials, modes, terms, passes and scenes, or one's parameters."),
    "check": ("check", "Check materials, modes and terms against physical laws."),
    "lint": ("lint", "Compile every entry point of a tree of shaders, for every target."),
    "debug": ("debug", "Show what shaders print, failed assertions and undefined results."),
    "conform": ("conform", "Compare pixels and frame times across backends and drivers."),
    "bench": ("bench", "Time materials, modes and passes, and compare with a baseline."),
    "plot": ("plot", "Draw models' lobes, and their albedo against roughness."),
    "compile": ("compile", "Write a material and mode as SPIR-V, WGSL, GLSL, HLSL or Metal."),
    "doctor": ("doctor", "Show adapters and versions, and what to install."),
}


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run any command, a plugin's too, so that it replaces no file that its user would lose."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit the output's encoding.
        read: set[str] = set()
        with inputs.watched(read.add), files.protected(read, _is_named):
            return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_summaries())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_summaries().items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        cmd_name = spelling(cmd_name, COMMANDS)
        if cmd_name in COMMANDS:
            command: click.Command = importlib.import_module(f"{__name__}.{COMMANDS[cmd_name][0]}").command
        elif cmd_name in registry.commands:
            command = registry.commands.find(cmd_name).load()
        else:
            raise click.UsageError(f"Unknown command '{cmd_name}'. {choices(cmd_name, _summaries())}", ctx)
        if _PLUGIN not in command.params:
            command.params += [_PLUGIN, *SOURCE_OPTIONS]
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except (Error, MemoryError) as error:
            click.echo(
                f"{click.style('error:', fg='red', bold=True)} {str(error) or 'Out of memory.'}", err=True
            )
            sys.exit(2)
        except click.UsageError as error:  # It may quote names that a shell's * found.
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            sys.exit(130)


def _is_named(file: Path) -> bool:
    """Whether the user gave this file's name to the command that is running. A default is not given."""
    context = click.get_current_context(silent=True)
    for name, value in context.params.items() if context else ():
        if context and context.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT:
            values = value if isinstance(value, tuple) else (value,)
            paths = [os.path.expanduser(each) for each in values if isinstance(each, str | Path)]  # noqa: PTH111
            if os.path.abspath(file) in map(os.path.abspath, paths):  # noqa: PTH100
                return True
    return False


def _summaries() -> dict[str, str]:
    own = {name: summary for name, (_, summary) in COMMANDS.items()}
    return own | {name: command.summary for name, command in registry.commands.items()}


class _PluginOption(click.Option):
    def handle_parse_result(self, ctx: click.Context, opts: Mapping[str, Any], args: list[str]) -> Any:
        """Register the files so far, with the -I and -D that stand before or after them."""
        for name in ("plugin", "include", "defines"):
            ctx.meta.setdefault(f"oneshade.{name}", []).extend(opts.get(name, ()))
        for file in ctx.meta["oneshade.plugin"]:
            inputs.note(file)  # Python may open only its cached bytecode.
            registry.register(file, **source_options())
        return super().handle_parse_result(ctx, opts, args)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    label = "warning:" if issubclass(category, OneshadeWarning) else f"{category.__name__}:"
    click.echo(f"{click.style(label, fg='yellow', bold=True)} {printable(message)}", err=True)


_PLUGIN = _PluginOption(
    ["--plugin"],
    metavar="FILE",
    multiple=True,
    is_eager=True,
    expose_value=False,
    help="A .py, .slang or .brdf file. Repeatable.",
)


@click.group(
    cls=_Commands, params=[_PLUGIN, *SOURCE_OPTIONS], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(oneshade.__version__, prog_name="oneshade")
def main() -> None:
    """A headless physically based renderer: one Slang source, on Vulkan and WebGPU."""
