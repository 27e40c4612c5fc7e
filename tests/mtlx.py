"""Writes small MaterialX documents."""

import oneshade as osh


def node(kind, name, type, more="", **inputs):
    """An input is "TYPE VALUE" and any "| ATTRIBUTES". @N is a node, $N an interface and #N a graph."""
    ports = ""
    for key, text in inputs.items():
        text, _, attributes = text.partition("|")
        port_type, value = text.strip().split(" ", 1)
        link = {"@": "nodename", "$": "interfacename", "#": "nodegraph"}.get(value[0])
        source = f'{link}="{value[1:]}"' if link else f'value="{value}"'
        ports += f'<input name="{key.rstrip("_")}" type="{port_type}" {source} {attributes}/>'
    return f'<{kind} name="{name}" type="{type}" {more}>{ports}</{kind}>'


def image(name, type, file, space="", **inputs):
    return node("image", name, type, file=f'filename {file} | colorspace="{space}"', **inputs)


def write(path, nodes="", surface="open_pbr_surface", displacement=None, version="1.39", **inputs):
    shaders = {"surfaceshader": "surfaceshader @surface"}
    if displacement:
        nodes += node("displacement", "raised", "displacementshader", displacement=displacement)
        shaders["displacementshader"] = "displacementshader @raised"
    nodes += node(surface, "surface", "surfaceshader", **inputs)
    nodes += node("surfacematerial", path.stem, "material", **shaders)
    path.write_text(f'<materialx version="{version}" colorspace="lin_rec709">{nodes}</materialx>')
    return path


def load(folder, *arguments, **inputs):
    return osh.Material.load(write(folder / "m.mtlx", *arguments, **inputs))
