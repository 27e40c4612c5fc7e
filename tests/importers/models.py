"""Small glTF files, made as a test needs them."""

import base64
import io
import json
import struct
from pathlib import Path

import numpy as np
import PIL.Image

EXAMPLES = Path(__file__).parents[2] / "examples"

TRIANGLE = np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
SQUARE = np.float32([(-1, 1, 0), (-1, -1, 0), (1, 1, 0), (1, -1, 0)])  # A strip that faces +z.
SQUARE_UVS = np.float32([(0, 0), (0, 1), (1, 0), (1, 1)])
QUAD = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
PAINTED = f"mtllib paint.mtl\n{QUAD}usemtl paint\nf 1/1 2/2 3/3 4/4\n"

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    pixels = pixels if isinstance(pixels, np.ndarray) else np.uint8(pixels)
    PIL.Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def data_uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


class Model:
    """`json` is the document, and each method adds to it and returns the new index."""

    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **fields):
        data, offset = bytes(data), len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields)

    def accessor(self, values, **fields):
        array = values if isinstance(values, np.ndarray) else np.float32(values)
        layout = {
            "bufferView": fields["bufferView"] if "bufferView" in fields else self.view(array.tobytes()),
            "componentType": _COMPONENTS[array.dtype.name],
            "count": len(array),
            "type": _TYPES[array[0].size],
        }
        return self.add("accessors", **{k: v for k, v in (layout | fields).items() if v is not None})

    def mesh(self, POSITION=TRIANGLE, **fields):
        """Upper-case fields are attributes. Those and `indices` are values, or accessors' indices."""
        fields["POSITION"] = POSITION
        for key, value in fields.items():
            if (key.isupper() or key == "indices") and not isinstance(value, int):
                fields[key] = self.accessor(value)
        attributes = {key: fields.pop(key) for key in list(fields) if key.isupper()}
        return self.add("meshes", primitives=[{"attributes": attributes, **fields}])

    def square(self, material, **attributes):
        """A node that fills the picture of `stills.wall`'s camera."""
        attributes = {"TEXCOORD_0": SQUARE_UVS, "NORMAL": [(0, 0, 1)] * 4} | attributes
        mesh = self.mesh(SQUARE, mode=5, material=self.add("materials", **material), **attributes)
        return self.add("nodes", mesh=mesh)

    def texture(self, pixels, **sampler):
        image = self.add("images", bufferView=self.view(encoded(pixels)), mimeType="image/png")
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def animation(self, node, path, times, values, interpolation="LINEAR", **fields):
        curve = {
            "input": self.accessor(times),
            "output": self.accessor(values),
            "interpolation": interpolation,
        }
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        return self.add("animations", samplers=[curve], channels=[channel], **fields)

    def document(self, uri=None):
        buffer = {"byteLength": len(self.data)} | ({"uri": uri} if uri else {})
        return {"buffers": [buffer]} | self.json

    def save(self, path):
        """A .glb, or a .gltf with a data URI."""
        if path.suffix.lower() == ".glb":
            path.write_bytes(glb(self.document(), self.data))
        else:
            path.write_text(json.dumps(self.document(data_uri(self.data)), ensure_ascii=False), "utf-8")
        return path


def glb(document, data):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def showcase():
    """A model with a little of everything."""
    model = Model()
    texture = model.texture([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], wrapS=33071)
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 2], "rotation": 0.1}}
    paint = {"baseColorTexture": {"index": texture, "extensions": moved}, "metallicFactor": 0}
    panel = model.square(
        {"name": "Paint", "pbrMetallicRoughness": paint}, COLOR_0=np.ones((4, 4), np.float32)
    )
    trim = model.add("materials", name="Trim", alphaMode="OPAQUE", doubleSided=True)
    plain = model.add("materials", name="Plain", pbrMetallicRoughness={"baseColorFactor": [0, 1, 0, 1]})
    patch = {
        "count": 1,
        "indices": {"bufferView": model.view(np.uint16([2])), "componentType": 5123},
        "values": {"bufferView": model.view(np.float32([0, 0.5, 0]))},
    }
    fin = model.mesh(
        indices=np.uint16([0, 1, 2]),
        JOINTS_0=np.zeros((3, 4), np.uint8),
        WEIGHTS_0=[(1, 0, 0, 0)] * 3,
        targets=[{"POSITION": model.accessor(TRIANGLE, bufferView=None, sparse=patch)}],
        material=trim,
        extensions={"KHR_materials_variants": {"mappings": [{"material": plain, "variants": [0]}]}},
    )
    model.json["meshes"][fin]["weights"] = [0.5]
    joint = model.add("nodes", name="Joint", translation=[0, 0, 0.5], rotation=[0, 0, 0, 1], scale=[1, 1, 1])
    skin = model.add("skins", joints=[joint], inverseBindMatrices=model.accessor([np.eye(4).ravel()]))
    skinned = model.add("nodes", name="Fin", mesh=fin, skin=skin)
    model.json["nodes"][panel] |= {
        "name": "Panel",
        "children": [joint],
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": model.accessor([(1, 1, 1)] * 2)}}},
    }
    eye = model.add(
        "nodes",
        name="Front",
        camera=model.add("cameras", type="perspective", perspective={"yfov": 0.8, "znear": 0.1, "zfar": 50}),
        matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 4, 1],
        extensions={"KHR_lights_punctual": {"light": 0}},
    )
    model.animation(joint, "translation", [0, 2], [(0, 0, 0.5), (1, 0, 0.5)], name="Slide")
    model.add("scenes", name="Main", nodes=[panel, skinned, eye])
    model.json["scene"] = 0
    model.json["extensions"] = {
        "KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 40, "spot": {"outerConeAngle": 1}}]},
        "KHR_materials_variants": {"variants": [{"name": "green"}]},
    }
    return model
