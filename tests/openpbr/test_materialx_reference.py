"""Colours of documents, beside those of the shader that MaterialX itself generates, run as it is."""

import MaterialX as mx
import numpy as np
import PIL.Image
import pytest
from MaterialX import PyMaterialXGenShader, PyMaterialXGenSlang

import oneshade as osh
from oneshade import device
from oneshade.color import to_srgb
from oneshade.device import Format, Gpu, Usage
from oneshade.pipeline import Source, Unit

# A square that fills the picture, as a strip. MaterialX's v runs up, and ours down.
POSITIONS = np.float32([(-1, -1, 0), (1, -1, 0), (-1, 1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])
UVS = (POSITIONS[:, :2] + 1) / 2
PLACED = """<materialx version="1.39" colorspace="lin_rec709">
  <nodegraph name="graph">
    <texcoord name="uv" type="vector2"/>
    <place2d name="placed" type="vector2">
      <input name="texcoord" type="vector2" nodename="uv"/>
      <input name="pivot" type="vector2" value="0.4, 0.6"/>
      <input name="scale" type="vector2" value="1.5, {scale}"/>
      <input name="rotate" type="float" value="25"/>
      <input name="offset" type="vector2" value="0.03, -0.05"/>
      <input name="operationorder" type="integer" value="{order}"/>
    </place2d>
    <image name="picture" type="color3">
      <input name="file" type="filename" value="waves.png" colorspace="srgb_texture"/>
      <input name="texcoord" type="vector2" nodename="placed"/>
    </image>
    <output name="out" type="color3" nodename="picture"/>
  </nodegraph>
  <open_pbr_surface name="surface" type="surfaceshader">
    <input name="base_color" type="color3" nodegraph="graph" output="out"/>
  </open_pbr_surface>
</materialx>"""


def generated(path, output):
    document, library = mx.createDocument(), mx.createDocument()
    mx.readFromXmlFile(document, str(path))
    mx.loadLibraries(mx.getDefaultDataLibraryFolders(), mx.getDefaultDataSearchPath(), library)
    document.setDataLibrary(library)
    generator = PyMaterialXGenSlang.SlangShaderGenerator.create()
    colors = PyMaterialXGenShader.DefaultColorManagementSystem.create(generator.getTarget())
    colors.loadLibrary(library)
    generator.setColorManagementSystem(colors)
    context = PyMaterialXGenShader.GenContext(generator)
    context.registerSourceCodeSearchPath(mx.getDefaultDataSearchPath())
    context.getOptions().targetColorSpaceOverride = "lin_rec709"
    return generator.generate("reference", document.getDescendant(output), context)


def uniforms(gpu, shader, folder):
    values = {}
    for block in shader.getStage("pixel").getUniformBlocks().values():
        for port in (block[n] for n in range(block.size())):
            name, text = port.getVariable(), port.getValueString()
            if port.getType().getName() == "filename":
                upright = np.asarray(PIL.Image.open(folder / text).convert("RGBA"))[::-1] / 255
                texture = gpu.texture(upright.astype(np.float16), Format.RGBA16F)
                values[name] = {"tex": texture, "sampler": device.Sampler(wrap=("repeat", "repeat"))}
            else:
                values[name] = np.squeeze([float(each or 0) for each in text.split(",")])
    return values


def reference(path, output, side):
    """Their pixel stage, after a vertex stage that hands it the square's own positions and coordinates."""
    shader = generated(path, output)
    vertex = """
    [shader("vertex")] VertexData place(float3 position) {
        VertexData given = {};
        given.SV_Position = float4(position, 1);
        SET;
        return given;
    }"""
    code = shader.getSourceCode("pixel")
    is_solid = "positionObject" in code
    known = "given.positionObject = position" if is_solid else "given.texcoord_0 = (position.xy + 1) / 2"
    layout = device.VertexLayout(12, {"position": (device.VertexFormat.FLOAT3, 0)})
    with Gpu("vulkan") as gpu:
        program = gpu.compile(Unit((Source(code + vertex.replace("SET", known)),), ("place", "fragmentMain")))
        target = device.ColorTarget(Format.RGBA16F)
        pipeline = device.RasterPipeline(program, vertex_layouts=(layout,), targets=(target,))
        bindings = gpu.bind_all(program, {"globals": {"pixelCB": uniforms(gpu, shader, path.parent)}})
        draw = device.Draw(pipeline, bindings, 6, vertex_buffers=(gpu.buffer(POSITIONS, Usage.VERTEX),))
        picture = device.Texture((side, side), target.format, Usage.ATTACHMENT).level()
        drawing = device.RenderPass("draw", (device.Attachment(picture),), (draw,))
        return gpu.run([drawing, device.ReadTexture("picture", picture)]).arrays["picture"][..., :3]


def assert_same_color(render, path, output, side, root):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 9), height=2))
    square = osh.Mesh(POSITIONS, uvs=[UVS * (1, -1) + (0, 1)])
    scene.add(square, osh.Material.load(path, root=root))
    ours = render(scene, size=(side, side), outputs=("albedo",)).albedo[..., :3]
    theirs = reference(path, output, side).astype(np.float32)
    assert np.ptp(theirs, axis=(0, 1)).max() > 0.2
    np.testing.assert_allclose(to_srgb(ours), to_srgb(theirs), rtol=0, atol=1 / 255)


@pytest.mark.parametrize(("order", "scale"), [(0, 1.5), (0, 2.5), (1, 2.5)])
def test_a_placed_image_has_the_colours_of_the_generated_shader(render, tmp_path, order, scale):
    # Smooth, and with no seam: they decode sRGB after filtering, and we before.
    v, u = np.mgrid[:64, :64] * np.pi / 32
    waves = 140 + 80 * np.sin(np.dstack([u + 1, v + 2, u + v]))
    PIL.Image.fromarray(waves.astype(np.uint8)).save(tmp_path / "waves.png")
    (tmp_path / "placed.mtlx").write_text(PLACED.format(order=order, scale=scale))
    assert_same_color(render, tmp_path / "placed.mtlx", "graph/out", 64, tmp_path)


@pytest.mark.parametrize(
    ("name", "output", "side"),
    [
        ("marble_solid", "NG_marble1/out", 128),
        ("brick_procedural", "NG_BrickPattern/base_color_output", 768),  # A pixel to a texel, so no mips.
    ],
)
def test_an_example_has_the_colours_of_the_generated_shader(render, materialx_examples, name, output, side):
    path = materialx_examples / f"Materials/Examples/StandardSurface/standard_surface_{name}.mtlx"
    assert_same_color(render, path, output, side, materialx_examples)
