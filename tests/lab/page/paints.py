"""A plugin for the lab to show and reload. Its scenes have one lamp and a plain mode, to compile quickly."""

import numpy as np

import oneshade as osh

MARKUP = "<img src=x onerror=alert(1)> & co"
METAL = "cook_torrance:fresnel=conductor,masking=schlick_ibl"
INK = """struct Ink : ITonemap {
    static float3 apply(float3 radiance) { return float3(0, 0, 1); }
};"""
HEADLAMP = """struct Headlamp : ILight {
    [Param(0, 0, 8)] float glow;
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    Incident incident(float3 point) { return { -direction, float3(glow), FAR_AWAY }; }
};"""


def lamplit(parts, shading, distance=4.5):
    camera = osh.Camera.look_at((0, 0, distance), yfov=30)
    scene = osh.Scene(camera=camera, lights=[osh.DirectionalLight((-0.5, -0.6, -0.62), intensity=2)])
    scene.add(parts)
    scene.options = {"shading": shading}
    return scene


def ball(material=None, shading="paint"):
    return lamplit([(osh.Mesh.sphere(), material or osh.Material())], shading)


def pair():
    """One node of two parts."""
    sphere = osh.Mesh.sphere()
    parts = [
        (
            sphere.replace(positions=sphere.positions + np.array([x, 0, 0])),
            osh.Material(name=name, roughness=rough),
        )
        for x, name, rough in ((-1.5, "left", 0.2), (1.5, MARKUP, 0.7))
    ]
    return lamplit(parts, "paint", 11)


def rolling():
    """In 2 seconds the ball moves right by 1, and turns from red to blue as its lamp brightens."""
    scene = ball(osh.Material(base_color=(1, 0, 0)), "lambert")
    (node,), (material,), (lamp,) = scene.nodes, scene.materials, scene.lights

    class Roll:
        clips = {"Roll": 2.0}  # noqa: RUF012

        def pose(self, time, clips):
            share = (time or 0) / 2
            return osh.Pose(
                transforms={node: osh.transform((share, 0, 0))},
                materials={material: {"base_color": (1 - share, 0, share)}},
                lights={lamp: {"intensity": 2 + share}},
            )

    scene.animate(Roll())
    return scene


@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType("paint", "paint.slang")]


@osh.hookimpl
def oneshade_terms():
    return [osh.TermType("ink", INK, role="tonemap")]


@osh.hookimpl
def oneshade_lights():
    return [osh.LightType("headlamp", HEADLAMP)]


@osh.hookimpl
def oneshade_material_importers():
    def load(path):
        return osh.Material(base_color=[float(each) for each in path.read_text().split()])

    return [osh.MaterialImporterType("swatch", (".swatch",), load)]


@osh.hookimpl
def oneshade_scenes():
    checks = np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8)
    scenes = {
        "painted": ball,
        "matte": lambda: ball(osh.Material(base_color=(0.7, 0.04, 0.03), roughness=0.35), "lambert"),
        "mapped": lambda: ball(osh.Material(base_color_map=checks), "lambert"),
        "coin": lambda: ball(osh.Material("conductor", metal="gold", shading=METAL), None),
        "pair": pair,
        "rolling": rolling,
    }
    return [osh.SceneType(name, build) for name, build in scenes.items()]
