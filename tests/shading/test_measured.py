import json
import struct

import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.physics import check, directions
from oneshade_importers.scene_files import save

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
V, L = directions(RANDOM.uniform(0.2, 1, (2, 300)), RANDOM.uniform(0, 360, (2, 300)))
TINT = np.array([0.5, 0.3, 0.1])


def glossy(half, difference, azimuth):
    """A BRDF of Rusinkiewicz's angles that changes with each, and not alike on both sides of 90 degrees."""
    highlight = 0.4 * np.exp(-((half / 0.25) ** 2)) * (1 + difference**2)
    return TINT / np.pi + (highlight + 0.012 * half * difference * np.sin(2 * azimuth))[..., None]


def rusinkiewicz(v, l):
    """As MERL's own reader has it: turn l back by the half vector's azimuth, and then by its elevation."""
    from scipy.spatial.transform import Rotation

    h = (v + l) / np.linalg.norm(v + l, axis=1, keepdims=True)
    half = np.arccos(h[:, 2])
    d = Rotation.from_euler("zy", -np.column_stack([np.arctan2(h[:, 1], h[:, 0]), half])).apply(l)
    return half, np.arccos(d[:, 2]), np.arctan2(d[:, 1], d[:, 0])


def merl_bytes(shape):
    """`glossy` at the centres of a MERL file's cells, with -1 where a direction is below the horizon."""
    root, difference, azimuth = np.meshgrid(*[(np.arange(n) + 0.5) / n for n in shape], indexing="ij")
    half, difference, azimuth = root**2 * np.pi / 2, difference * np.pi / 2, azimuth * np.pi
    values = glossy(half, difference, azimuth) * 1500 / (1, 1.15, 1.66)
    values[np.cos(half) * np.cos(difference) < abs(np.sin(half) * np.sin(difference) * np.cos(azimuth))] = -1
    return struct.pack("<3i", *shape) + np.moveaxis(values, -1, 0).astype("<f8").tobytes()


def rgl_bytes(azimuths=(0,), **changes):
    """With uniform `vndf`, the colours are read at the half vector's own place, and have a closed form."""
    views = len(azimuths), 3
    turn, tilt, channel, y, x = np.indices((*views, 3, 5, 4))
    fields = {
        "phi_i": azimuths,
        "theta_i": [0, 1, np.pi / 2],
        "vndf": np.ones((*views, 6, 7)),
        "luminance": 1 + x[:, :, 0],
        "rgb": np.where(channel == 0, x / 3 + y / 4, np.where(channel == 1, turn, tilt)),
        "ndf": np.full((2, 2), 2),
        "sigma": np.full((2, 2), 5),
        "jacobian": [1],
    } | changes
    head, body = struct.pack("<12sBBI", b"tensor_file", 1, 0, len(fields)), b""
    for name, values in fields.items():
        array = np.asarray(values, "<f4")
        layout = f"<H{len(name)}sHBQ{array.ndim}Q"
        head += struct.pack(layout, len(name), name.encode(), array.ndim, 10, 1024 + len(body), *array.shape)
        body += array.tobytes()
    return head.ljust(1024, b"\0") + body


@pytest.fixture(scope="module")
def merl(tmp_path_factory):
    path = tmp_path_factory.mktemp("merl") / "Glossy.binary"
    path.write_bytes(merl_bytes((90, 90, 180)))
    return path


def test_rgl_values_are_mitsubas(materials, backend):
    reference = json.loads((materials / "material-values.json").read_text())
    assert len(reference["measured"]) == 4
    for name, given in reference["measured"].items():
        material = osh.Material.load(materials / "measured" / name)
        values = osh.brdf(material, reference["v"], reference["l"], backend=backend)
        assert values == pytest.approx(np.array(given["values"]), rel=1e-3)


def test_a_merl_file_gives_back_the_formula_that_filled_it(merl, backend):
    values = osh.brdf(osh.Material.load(merl), V, L, backend=backend)
    assert values == pytest.approx(glossy(*rusinkiewicz(V, L)) * L[:, 2:], rel=0.01)


def test_cells_that_were_not_measured_do_not_darken_the_horizon(merl):
    l = directions(np.full(len(V), 0.003), np.arange(len(V)))
    values = osh.brdf(osh.Material.load(merl), V, l)
    # The nearest measured cell can be 2 degrees away. Counting the others as black would lose about half.
    assert values == pytest.approx(glossy(*rusinkiewicz(V, l)) * l[:, 2:], rel=0.1)


@pytest.mark.parametrize("parts", [1, 2, 4])
def test_an_anisotropic_file_is_unfolded_by_its_symmetries(tmp_path, parts):
    azimuths = np.linspace(-np.pi, 2 * np.pi / parts - np.pi, 4)
    (tmp_path / "brushed.bsdf").write_bytes(rgl_bytes(azimuths))
    flips = np.ones_like(V)
    if parts > 1:
        flips[:, :2] = -np.sign(V[:, [0 if parts == 4 else 1, 1]])
    v, h = V * flips, (V + L) * flips
    x = np.sqrt(np.arctan2(np.hypot(h[:, 0], h[:, 1]), h[:, 2]) / (np.pi / 2))
    colors = [
        x + np.arctan2(h[:, 1], h[:, 0]) / (2 * np.pi) + 0.5,
        np.interp(np.arctan2(v[:, 1], v[:, 0]), azimuths, range(4)),
        np.interp(np.arccos(v[:, 2]), [0, 1, np.pi / 2], range(3)),
    ]
    values = osh.brdf(osh.Material.load(tmp_path / "brushed.bsdf"), V, L)
    assert values == pytest.approx(np.transpose(colors) * 2 / (4 * 5), abs=1e-4)


def assert_well_sampled(material):
    (result,) = check(material, backends=["vulkan"])
    assert result.passed, result.failures
    v = np.array([0.6, 0, 0.8])
    weights = osh.sample_brdf(material, v, np.random.default_rng(1).random((4000, 3))).weight.sum(1)
    assert weights.std() < 0.3 * weights.mean()


def test_samples_of_a_merl_file_follow_its_values(merl):
    assert_well_sampled(osh.Material.load(merl))


def test_samples_of_a_real_mirror_follow_its_values(materials):
    assert_well_sampled(osh.Material.load(materials / "measured" / "chm_orange_rgb.bsdf"))


def test_the_path_tracer_finds_the_albedo_in_a_furnace(merl):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 4), height=0.1))
    scene.environment = osh.Environment.uniform()
    scene.add(osh.Mesh.box(), material := osh.Material.load(merl))
    with osh.Renderer(size=(8, 8), pipeline="path", samples=32, outputs=["radiance", "albedo"]) as renderer:
        frame = renderer.render(scene)
    albedo = osh.albedo(material, (0, 0, 1))
    assert frame.radiance.mean((0, 1)) == pytest.approx(albedo, rel=0.02)
    assert frame.albedo[4, 4] == pytest.approx(albedo.clip(0, 1), abs=0.03)


def test_a_scene_file_refers_to_the_materials_file(merl, tmp_path):
    scene = osh.load("sphere")
    scene.set_material(osh.Material.parse(f"{merl}:opacity=0.5"))
    save(tmp_path / "shot.toml", scene, "sphere")
    assert [path.name for path in tmp_path.iterdir()] == ["shot.toml"]
    (material,) = osh.load(tmp_path / "shot.toml").materials
    assert (material.name, material.opacity, material.path.resolve()) == ("Glossy", 0.5, merl.resolve())
    assert material.half_difference == scene.materials[0].half_difference


def test_commands_take_a_file(merl, tmp_path):
    for arguments in (
        ["plot", merl, "-o", tmp_path / "plot.png"],
        ["compile", merl, "-o", tmp_path / "glossy.wgsl"],
        [
            "turntable",
            "sphere",
            "--material",
            merl,
            "--shading=unlit",
            "--frames=2",
            "-o",
            tmp_path / "a.gif",
        ],
        ["check", merl, "--no-gradients", "--backend", "vulkan"],
    ):
        result = CliRunner().invoke(main, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
    assert "material/Glossy" in result.output


SMALL_MERL = merl_bytes((4, 4, 4))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.bsdf", b"", "not an RGL file"),
        ("a.bsdf", rgl_bytes()[:40], "cut short"),
        ("a.bsdf", rgl_bytes()[:-9], "cut short"),
        ("a.bsdf", rgl_bytes(ndf=np.full((2, 2), np.nan)), "'ndf' holds NaN"),
        ("a.bsdf", rgl_bytes(theta_i=[0, 1]), "'vndf' has shape"),
        ("a.bsdf", rgl_bytes(theta_i=[0, 1, 1]), "rising angles"),
        ("a.bsdf", rgl_bytes(rgb=[], spectra=[1]), "_rgb.bsdf"),
        ("a.binary", b"<html>Not found</html>", "not a MERL file"),
        ("a.binary", SMALL_MERL[:-1], "cut short"),
        ("a.binary", SMALL_MERL[:-8] + struct.pack("<d", np.inf), "NaN or infinity"),
        ("a.txt", b"", "Valid: .*bsdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, name, data, reason):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(osh.Error, match=f"Cannot load .*{name}.*{reason}"):
        osh.Material.load(tmp_path / name)


def test_any_damage_to_a_header_loads_or_is_an_error(tmp_path):
    random, refused = np.random.default_rng(2), 0
    for _ in range(300):
        data = bytearray(rgl_bytes())
        data[random.integers(330)] = random.integers(256)
        (tmp_path / "a.bsdf").write_bytes(data)
        try:
            osh.Material.load(tmp_path / "a.bsdf")
        except osh.Error:
            refused += 1
    assert refused > 200


def test_any_plugin_can_read_its_own_files(plugin, tmp_path):
    class Paints:
        @osh.hookimpl
        def oneshade_material_importers(self):
            return [
                osh.MaterialImporterType("paint", (".paint",), lambda p: osh.Material.parse(p.read_text()))
            ]

    plugin(Paints())
    (tmp_path / "red.PAINT").write_text("pbr:roughness=0.25,metallic=1")
    (tmp_path / "a.toml").write_text(
        'version = 1\n[[objects]]\nshape = "box"\nmaterial = { file = "red.PAINT", metallic = 0.5 }'
    )
    (material,) = osh.load(tmp_path / "a.toml").materials
    assert (material.name, material.roughness, material.metallic) == ("red", 0.25, 0.5)
