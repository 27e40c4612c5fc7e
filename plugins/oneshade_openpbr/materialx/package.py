"""What the `materialx` package knows: the standard's nodes, and every earlier version of the format."""

import functools
import importlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from oneshade.errors import Error
from oneshade.folder import Folder
from oneshade_openpbr.materialx.document import LARGEST_DOCUMENT, Element, parse, read

MOST_INCLUDES = 256
# Where it has no wheel it is built, which without these would need Doxygen and OpenGL.
_OFF = "BUILD_DOCS PYTHON_FORCE_REPLACE_DOCS BUILD_RENDER BUILD_GEN_OSL BUILD_GEN_MDL BUILD_GEN_MSL"
_CMAKE_ARGS = " ".join(f"-DMATERIALX_{option}=OFF" for option in (*_OFF.split(), "WARNINGS_AS_ERRORS"))
_STANDARD_FILE = re.compile(r"libraries.(bxdf|lights|targets|(cm|npr|pbr|std)lib)\b|(pbr|std)lib_(defs|ng)")
_UPGRADE = """
import sys, MaterialX as mx
document, options = mx.createDocument(), mx.XmlReadOptions()
options.readXIncludeFunction = lambda *_: None  # They are followed here, under the confinement.
mx.readFromXmlString(document, sys.stdin.buffer.read(), "", options)
print(mx.writeToXmlString(document))
"""


class NeedsPackage(Error):
    """A document is more than plain OpenPBR."""


def materialx(part: str = "") -> Any:
    """The package or a module of it, which is imported only when a document needs it."""
    return importlib.import_module(f"MaterialX.PyMaterialX{part}" if part else "MaterialX")


def require(reason: object) -> None:
    """Raise an error that gives the command, unless the package is there."""
    try:
        materialx()
    except ImportError:
        raise Error(
            f"{reason} Only a plain OpenPBR document opens without the package materialx. Run: "
            f"CMAKE_ARGS='{_CMAKE_ARGS}' pip install 'oneshade[materialx]'"
        ) from None


def is_old(root: Element) -> bool:
    return "1" < root["version"] < "1.39"


def search_path() -> Any:
    """Where the package's `libraries` are, whatever the environment's search paths say."""
    return materialx().FileSearchPath(str(Path(materialx().__file__).parent))


@functools.cache
def library() -> Any:
    """The standard's definitions and their implementations, as a document of the package's."""
    document = materialx().createDocument()
    materialx().loadLibraries(["libraries"], search_path(), document)
    return document


def _element(theirs: Any, parent: Element | None = None) -> Element:
    attributes = {name: theirs.getAttribute(name) for name in theirs.getAttributeNames()}
    element = Element(theirs.getCategory(), attributes | {"name": theirs.getName()}, parent)
    element.children = [_element(each, element) for each in theirs.getChildren()]
    return element


class Definitions:
    """The kinds of node that a document defines, and the graphs that implement them."""

    def __init__(self, document: Element) -> None:
        self.document = document
        self.kinds: dict[str, list[Element]] = defaultdict(list)
        self.graphs: dict[str, Element] = {}
        for each in document.children:
            if each.kind == "nodedef":
                self.kinds[each["node"].rpartition(":")[2]].append(each)
            elif graph := each if each.kind == "nodegraph" else document.named.get(each["nodegraph"]):
                self.graphs[each["nodedef"].rpartition(":")[2]] = graph

    @staticmethod
    @functools.cache
    def standard() -> "Definitions":
        return Definitions(_element(library()))


def read_whole(path: Path, files: Folder) -> Element:
    """A document in the current version, with what it includes."""
    parts, waiting, room = [], [Path(os.path.realpath(path))], LARGEST_DOCUMENT
    for file in waiting:
        text = read(file, room)
        room -= len(text)
        parts.append((text, own := parse(text)))
        for include in own.all("xi:include"):
            try:
                found = files.find(include["href"], beside=file)
                waiting += [] if found in waiting else [found]
            except Error:
                if not _STANDARD_FILE.search(include["href"]):  # The author's copy of what the package has.
                    raise
            if len(waiting) > MOST_INCLUDES:
                raise Error(f"A MaterialX document may include at most {MOST_INCLUDES} files.")
    root, *included = (_upgraded(text, own["version"]) if is_old(own) else own for text, own in parts)
    for file, document in zip(waiting[1:], included, strict=True):
        shared = {key: document[key] for key in ("colorspace", "namespace", "fileprefix")}
        for each in document.children:
            each.attributes, each.parent = shared | each.attributes | {"included from": str(file)}, root
        root.children += document.children
    return root


def _upgraded(text: bytes, version: str) -> Element:
    """The package upgrades in another process, since a malformed document can crash it."""
    require(f"It is of MaterialX {version[:20]}.")
    try:
        command = [sys.executable, "-P", "-X", "utf8", "-c", _UPGRADE]
        return parse(subprocess.run(command, input=text, capture_output=True, timeout=20, check=True).stdout)
    except subprocess.SubprocessError as error:
        raise Error(f"It is no valid MaterialX {version[:20]}, and cannot be upgraded.") from error
