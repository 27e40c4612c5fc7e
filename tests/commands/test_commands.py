import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from stills import difference

SMALL = ("--size", "48x32", "--antialias", "1")


def oneshade(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def test_render_saves_the_picture_that_python_gives(backend, tmp_path):
    result = oneshade("render", "spheres", "-o", tmp_path / "new/out.png", "--backend", backend, *SMALL)
    assert result.exit_code == 0 and backend in result.output
    with osh.Renderer(backend, size=(48, 32), antialias=1) as renderer:
        expected = renderer.render(osh.load("spheres")).color
    assert expected.any()
    assert np.array_equal(PIL.Image.open(tmp_path / "new/out.png"), expected)


def test_render_takes_a_material_with_its_parameters(tmp_path):
    green = ("--material", "unlit:base_color=0,1,0", "--tonemap", "none")
    oneshade("render", "sphere", "-o", tmp_path / "out.png", *green, *SMALL)
    assert PIL.Image.open(tmp_path / "out.png").getpixel((24, 16)) == (0, 255, 0, 255)


def test_render_saves_arrays_with_their_camera(tmp_path):
    oneshade("render", "spheres", "-o", tmp_path / "out.npz", "--outputs", "depth,object_id", *SMALL)
    saved = np.load(tmp_path / "out.npz")
    assert saved["K"].shape == (3, 3)
    assert saved["depth"].any() and np.array_equal(saved["depth"] > 0, saved["object_id"] > 0)


@pytest.mark.parametrize(
    "model", ["WaterBottle/WaterBottle.gltf", "Avocado/Avocado.gltf", "ClearcoatWicker.glb"]
)
def test_real_models_are_lit_textured_and_alike_on_both_backends(assets, model, tmp_path):
    pictures = []
    for backend in ("vulkan", "webgpu"):
        path = tmp_path / f"{backend}.png"
        oneshade("render", assets / "gltf" / model, "-o", path, "--backend", backend, "--size", "160x120")
        pictures.append(np.asarray(PIL.Image.open(path)))
    assert difference(*pictures).max() <= 1
    covered = pictures[0][pictures[0][..., 3] == 255][:, :3]
    assert len(covered) > 0.1 * 160 * 120
    assert 50 < covered.mean() < 220 and covered.std(0).min() > 15


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--backend", "vulcan"), ("vulcan", "vulkan", "webgpu")),
        (("--shading", "lambret"), ("lambret", "lambert", "cook_torrance")),
        (("--shading", "cook_torrance:masknig=kelemen"), ("masknig", "masking")),
        (("--tonemap", "filmic"), ("filmic", "neutral", "agx")),
        (("--size", "big"), ("WIDTHxHEIGHT",)),
        (("--outputs", "depth"), (".png", "depth", ".npz")),
        (("--environment", "nowhere.hdr"), ("nowhere.hdr",)),
        (("--plugin", "nowhere.py"), ("nowhere.py",)),
        (("-o", "out.gif"), (".gif", ".png")),
    ],
)
def test_a_mistake_exits_with_2_and_says_what_is_valid(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = oneshade("render", "spheres", *SMALL, *arguments)
    assert result.exit_code == 2
    assert all(word in result.output for word in words), result.output
    assert not list(tmp_path.iterdir())


def test_an_unknown_scene_or_command_suggests_the_nearest():
    assert "'spheres'" in oneshade("render", "sphers").output
    assert "'render'" in oneshade("rendre").output


def test_a_folder_is_called_one(tmp_path):
    assert "is a folder" in oneshade("render", tmp_path).output


def test_list_shows_every_kind_and_one_materials_parameters():
    everything = oneshade("list").output
    assert all(name in everything for name in ("pbr", "cook_torrance", "fresnel/schlick", "forward", ".glb"))
    assert all(name in oneshade("list", "pbr").output for name in ("roughness", "normal_map"))


def test_doctor_draws_with_both_native_backends():
    result = oneshade("doctor")
    rows = {line.split()[0]: line for line in result.output.splitlines() if line.strip()}
    assert result.exit_code == 0
    assert "ok" in rows["vulkan:0"] and "ok" in rows["webgpu:0"]


def test_doctor_names_a_missing_package(monkeypatch):
    monkeypatch.setattr("oneshade.cli.doctor._PACKAGES", ("numpy", "never-installed"))
    monkeypatch.setattr("oneshade.registry.backends", {})
    assert "never-installed missing" in " ".join(oneshade("doctor").output.split())


def test_help_loads_no_heavy_library():
    script = (
        "import sys, oneshade.cli; oneshade.cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "render" in printed
    assert not {"numpy", "wgpu", "vulkan", "PIL", "rich"} & set(printed.split())


def test_our_names_match_in_any_case(tmp_path):
    line = "render sphere --backend vulkan --material unlit:base_color=0,1,0 --tonemap none --outputs color"
    loud = [word if word.startswith("--") else word.upper() for word in line.split()]
    for name, words in ("usual.png", line.split()), ("loud.png", loud):
        assert oneshade(*words, "-o", tmp_path / name, *SMALL).exit_code == 0
    assert (tmp_path / "loud.png").read_bytes() == (tmp_path / "usual.png").read_bytes()
    assert (
        oneshade("list", "Modes", "Fresnel/Schlick").output
        == oneshade("list", "modes", "fresnel/schlick").output
    )
