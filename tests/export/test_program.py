"""`oneshade compile`, from the other engine's side: plain wgpu, which is told only what the files say."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import wgpu
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.export import export
from stills import wall

pytestmark = pytest.mark.slow

SIZE = 32
TEXELS = np.array(
    [[[255, 40, 40, 255], [40, 255, 40, 255]], [[40, 40, 255, 255], [200] * 3 + [255]]], np.uint8
)
CORNERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
VERTICES = {
    "position": np.c_[CORNERS, [0] * 4],
    "normal": [(0, 0, 1)] * 4,
    "tangent": [(1, 0, 0, 1)] * 4,
    "uv": np.c_[CORNERS * (0.5, -0.5) + 0.5, np.zeros((4, 2))],
}
FRAME = {
    "view": {"clip_from_world": np.diag([1, 1, 0, 1]), "eye": (0, 0, 1, 0), "ambient": (0, 0, 0, 0)},
    "object": {"world_from_object": [[2, 0, 0, 0.5], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]]},
    "lights": {"each": [(0.3, 0.2, 1, 0), (2, 2, 2, 0), (0, 0, 0, 0), (0, 1, 0, 0)]},
}


def compiled(folder, output, *arguments):
    result = CliRunner().invoke(
        main, ["compile", *arguments, "-o", str(folder / output)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return json.loads((folder / output).with_suffix(".json").read_text())


def resource(device, folder, name, binding):
    if binding["kind"] == "sampler":
        return device.create_sampler(
            mag_filter=binding["magnify"], address_mode_u="repeat", address_mode_v="repeat"
        )
    if binding["kind"] == "texture":
        format = "rgba8unorm-srgb" if binding["srgb"] else "rgba8unorm"
        texture = device.create_texture(size=(2, 2, 1), format=format, usage="TEXTURE_BINDING|COPY_DST")
        device.queue.write_texture({"texture": texture}, TEXELS, {"bytes_per_row": 8}, (2, 2, 1))
        return texture.create_view()
    if "file" in binding:
        return {
            "buffer": device.create_buffer_with_data(
                data=(folder / binding["file"]).read_bytes(), usage="STORAGE"
            )
        }
    floats = np.float32(binding.get("floats") or np.zeros(binding["size"] // 4))
    for field, value in FRAME.get(name, {}).items():
        floats[binding["fields"][field]["offset"] // 4 :][: np.size(value)] = np.ravel(value)
    return {"buffer": device.create_buffer_with_data(data=floats, usage="UNIFORM")}


def draw(folder, reflection):
    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    stages = {}
    for stage, place in reflection["stages"].items():
        code = (folder / place["file"]).read_bytes()
        module = device.create_shader_module(code=code if reflection["target"] == "spirv" else code.decode())
        stages[stage] = {"module": module, "entry_point": place["entry"]}
    inputs = reflection["vertex_inputs"]
    stages["vertex"]["buffers"] = [
        {
            "array_stride": 4 * int(each["format"][-1]),
            "attributes": [{"format": each["format"], "offset": 0, "shader_location": each["location"]}],
        }
        for each in inputs.values()
    ]
    stages["fragment"]["targets"] = [{"format": "rgba32float"}]
    pipeline = device.create_render_pipeline(
        layout="auto", primitive={"topology": "triangle-strip"}, **stages
    )

    target = device.create_texture(
        size=(SIZE, SIZE, 1), format="rgba32float", usage="RENDER_ATTACHMENT|COPY_SRC"
    )
    commands = device.create_command_encoder()
    attachment = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}
    work = commands.begin_render_pass(color_attachments=[attachment])
    work.set_pipeline(pipeline)
    groups = {}
    for name, binding in reflection["bindings"].items():
        entry = {"binding": binding["binding"], "resource": resource(device, folder, name, binding)}
        groups.setdefault(binding["group"], []).append(entry)
    for index, entries in groups.items():
        work.set_bind_group(
            index, device.create_bind_group(layout=pipeline.get_bind_group_layout(index), entries=entries)
        )
    for slot, name in enumerate(inputs):
        work.set_vertex_buffer(
            slot, device.create_buffer_with_data(data=np.float32(VERTICES[name]), usage="VERTEX")
        )
    work.draw(4)
    work.end()
    device.queue.submit([commands.finish()])
    pixels = device.queue.read_texture({"texture": target}, {"bytes_per_row": 16 * SIZE}, (SIZE, SIZE, 1))
    return np.frombuffer(pixels, np.float32).reshape(SIZE, SIZE, 4)


@pytest.mark.parametrize(
    ("output", "mode"), [("a.wgsl", "cook_torrance:distribution=beckmann"), ("a.spv", "cook_torrance")]
)
def test_another_engine_draws_what_the_renderer_draws(tmp_path, output, mode):
    reflection = compiled(tmp_path, output, "pbr:metallic=0.5", "--map", "base_color_map", "--shading", mode)
    (roughness,) = (each for each in reflection["parameters"] if each["name"] == "roughness")
    reflection["bindings"]["material"]["floats"][roughness["offset"] // 4] = 0.7

    material = osh.Material("pbr", metallic=0.5, roughness=0.7, base_color_map=TEXELS, shading=mode)
    scene = wall(material, 4, lights=[osh.PointLight((0.3, 0.2, 1), intensity=2)])
    scene.nodes["wall"].transform = osh.transform((0.5, 0, 0), rotation=(90, 0, 0))
    with osh.Renderer("webgpu", size=(SIZE, SIZE), antialias=1, outputs=["radiance"]) as renderer:
        expected = renderer.render(scene).radiance
    assert expected.min() > 0
    np.testing.assert_allclose(draw(tmp_path, reflection)[..., :3], expected, rtol=0.01)


def test_another_engine_draws_a_pattern_in_object_space_under_a_stylised_mode(plugin, tmp_path):
    for name in ("worn_paint", "gooch"):
        plugin(Path(__file__).parents[2] / "examples" / f"{name}.py")
    reflection = compiled(tmp_path, "a.wgsl", "worn_paint:spacing=0.8", "--shading", "gooch")
    material = osh.Material("worn_paint", spacing=0.8, shading="gooch")
    scene = wall(material, 2, lights=[osh.PointLight((0.3, 0.2, 1), intensity=2)])
    scene.nodes["wall"].transform = osh.transform((0.5, 0, 0), rotation=(90, 0, 0), scale=2)
    with osh.Renderer("webgpu", size=(SIZE, SIZE), antialias=1, outputs=["radiance"]) as renderer:
        expected = renderer.render(scene).radiance
    np.testing.assert_allclose(draw(tmp_path, reflection)[..., :3], expected, rtol=0.01)


def test_spirv_is_valid_for_vulkan(tmp_path):
    compiled(tmp_path, "a.spv", "pbr:metallic=0.5", "--map", "base_color_map", "--shading", "cook_torrance")
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", tmp_path / "a.spv"], check=True)


@pytest.mark.parametrize(
    ("output", "declaration"),
    [
        ("a.glsl", r"binding = {binding}\)\s+[^;]*?(?i:{name})"),
        ("a.hlsl", r"{name}_\d+ : register\([bts]{binding}\)"),
        ("a.metal", r"{name}_\d+ \[\[\w+\({binding}\)"),
    ],
)
def test_the_code_of_other_targets_agrees_with_its_reflection(tmp_path, output, declaration):
    reflection = compiled(tmp_path, output, "pbr", "--shading", "lambert", "--map", "base_color_map")
    code = "".join((tmp_path / stage["file"]).read_text() for stage in reflection["stages"].values())
    assert reflection["bindings"].keys() == {"view", "object", "lights", "material", "texture0", "sampler0"}
    for name, binding in reflection["bindings"].items():
        assert re.search(declaration.format(name=name, **binding), code), name
    assert all(f" {stage['entry']}(" in code for stage in reflection["stages"].values())


def test_features_that_are_off_are_data_only_when_asked_for():
    for specialize in (True, False):
        files = export(osh.Material("pbr"), "hlsl", "lambert", specialize=specialize)
        names = {each["name"] for each in json.loads(files["shader.json"])["parameters"]}
        assert ("emissive" in names) is not specialize


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pbr", "-o", "a.txt"], ".wgsl"),
        (["pbr", "--target", "hlsl", "-o", "a.wgsl"], "writes a .hlsl file"),
        (["pbr", "--map", "base_colour_map"], "Did you mean 'base_color_map'"),
        (["pbr", "--map", "roughness"], "roughness_map"),
        (["pbr", "--lights", "0"], "lights"),
    ],
)
def test_bad_input_is_status_2_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["compile", *arguments])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.output
