"""A report as one HTML file that needs no other."""

import base64
import io
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import jinja2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from oneshade.conformance import maps
from oneshade.conformance.measures import Difference
from oneshade.conformance.results import CaseResult, Report
from oneshade.files import StrPath, write


@dataclass(frozen=True)
class Finding:
    """A failure as the page shows it. One with pixels has their map, and the captions of its two pictures."""

    text: str
    difference: Difference | None = None
    map: NDArray[np.uint8] | None = None
    expected: str = ""
    actual: str = ""


def save_html(report: Report, path: StrPath) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"data_url": _data_url, "ms": lambda seconds: f"{1000 * seconds:.1f}"}
    page = templates.get_template("page.html").render(
        report=report, version=version("oneshade"), maps=maps, exhibits=_exhibits
    )
    write(path, page.encode(errors="replace"))


def _exhibits(case: CaseResult) -> tuple[list[Finding], dict[str, NDArray[np.uint8]]]:
    """A case's findings, and its pictures by caption: each target's colour, and each output that failed."""
    findings, pictures = [], dict(case.pictures)
    scales: dict[str, maps.Scale] = {}
    for check in case.checks:
        for text, difference in check.findings:
            if difference is None:
                findings.append(Finding(text))
                continue
            output, captions = difference.output, []
            for source, image in zip((check.against, check.target), difference.images, strict=True):
                caption = source if output == "color" else f"{source}, {output}"
                if image is not None and caption not in pictures:
                    scale = scales.setdefault(output, maps.scale_of(output, image))
                    pictures[caption] = maps.displayed(output, image, scale)
                captions.append("" if image is None else caption)
            failure_map = maps.failure_map(difference, pictures[captions[0] or captions[1]])
            findings.append(Finding(text, difference, failure_map, *captions))
    findings += [Finding(str(each)) for each in case.undefined]
    return findings + [Finding(each.failure) for each in case.timings if each.failure], pictures


def _data_url(pixels: NDArray[np.uint8]) -> str:
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=4)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
