"""`oneshade list`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table

from oneshade import registry
from oneshade.hooks import PipelineType, ShadingType, SlangType
from oneshade.options import is_named
from oneshade.scene.models import Model, model_of, shading_model
from oneshade.scene.parameters import Parameter

CATALOGS: Mapping[str, registry.Catalog[Any]] = {
    "materials": registry.materials,
    "modes": registry.shading_modes,
    "terms": registry.terms,
    "lights": registry.lights,
    "deformers": registry.deformers,
    "passes": registry.passes,
    "pipelines": registry.pipelines,
    "backends": registry.backends,
    "scenes": registry.scenes,
    "importers": registry.importers,
    "material_importers": registry.material_importers,
}


@click.command("list")
@click.argument("names", metavar="[NAME]...", nargs=-1)
def command(names: tuple[str, ...]) -> None:
    """List all that is registered, one kind of it (such as `materials`), or the parameters of one NAME."""
    console = Console(markup=False, highlight=False, emoji=False)
    for name in names or CATALOGS:
        tables = [_catalog(name.lower())] if name.lower() in CATALOGS else list(_details(name))
        if not tables:
            known = {key.rpartition("/")[2] for catalog in CATALOGS.values() for key in catalog}
            raise registry.missing("name", name, [*CATALOGS, *known])
        for table in tables:
            console.print(table)


def _table(title: str, *columns: str) -> Table:
    table = Table(*columns, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    table.columns[0].style, table.columns[0].no_wrap = "cyan", True
    return table


def _catalog(kind: str) -> Table:
    table, catalog = _table(kind.replace("_", " ").capitalize(), "Name", "Plugin", "Summary"), CATALOGS[kind]
    for name, offered in catalog.items():
        suffixes = " ".join(getattr(offered, "suffixes", ()))
        table.add_row(
            name, catalog.plugin_of(name).rpartition("/")[2], f"{offered.summary} {suffixes}".strip()
        )
    return table


def _details(name: str) -> Iterator[Table]:
    for kind, catalog in CATALOGS.items():
        for key in catalog:
            if is_named(name, key):
                offered = catalog[key]
                table = _table(f"{key} ({kind}): {offered.summary}", "Parameter", "Default", "Takes")
                if model := _model(catalog.kind, offered):
                    for role, term in model.terms.items():
                        table.add_row(role, term.name, ", ".join(registry.term_names(role)))
                    for preset, values in model.presets.items():
                        table.add_row(preset, "", ", ".join(values))
                    for parameter in model.parameters.values():
                        table.add_row(parameter.name, *_described(parameter))
                for label, option in offered.options.items() if isinstance(offered, PipelineType) else ():
                    table.add_row(label, f"{option.default:g}", f"number from {option.low} to {option.high}")
                yield table


def _model(kind: str, offered: object) -> Model | None:
    if isinstance(offered, ShadingType):
        return shading_model(offered.name, {})
    return model_of(kind, offered) if isinstance(offered, SlangType) else None


def _described(parameter: Parameter) -> tuple[str, str]:
    if parameter.kind == "map":
        channels = f" (channel {parameter.channels})" if len(parameter.channels) == 1 else ""
        return "", f"{'a colour' if 'Srgb' in parameter.marks else 'a data'} image{channels}"
    if parameter.kind == "table":
        return "", f"a {parameter.dimensions}D table{' of colours' if 'Srgb' in parameter.marks else ''}"
    default = parameter.default if isinstance(parameter.default, tuple) else (parameter.default,)
    shown = ", ".join(f"{number:g}" for number in default)
    return shown, f"{parameter.kind} from {parameter.low:g} to {parameter.ceiling:g}"
