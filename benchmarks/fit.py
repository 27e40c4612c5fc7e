"""Times the recovery of a texture and a roughness against Mitsuba 3, and a backward pass against a frame.

    python benchmarks/fit.py [--backend NAME] [--tune] [--cpu-time]

Each side fits a 64x64 base colour and one roughness to its own four 128x128 views of a sphere, until the
texture's RMSE is under 0.03 and the roughness within 0.01. Compiling is left out for both. Mitsuba is skipped
if it is not installed; --tune tries again the settings from which its own were chosen.
"""

import argparse
import importlib.util
import itertools
import time
import tracemalloc

import numpy as np

import oneshade as osh

ROUGHNESS, SIDE, MOST_STEPS = 0.3, 128, 150
EYES = 4 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / 3**0.5
SUNS = -EYES / 4 - (0, 0, 0.2)  # One for each view, just off its eye.
# Mitsuba's integrator, samples, learning rate, its decay, and Adam's betas. `direct` stalls.
TUNED = ("prb", 1, 0.1, 0.97, (0.6, 0.999))
clock = time.perf_counter


def texture(side=64):
    y, x = (np.mgrid[:side, :side] + 0.5) / side
    check = ((x * 8).astype(int) + (y * 8).astype(int)) % 2
    return np.stack([0.15 + 0.6 * check, 0.45 + 0.3 * np.sin(4 * np.pi * x), 0.15 + 0.6 * y], -1).astype("f4")


def rmse(texels):
    """With each texel weighted by its area."""
    weight = np.sin(np.pi * (np.arange(len(texels)) + 0.5) / len(texels))[:, None, None]
    return float(np.sqrt((weight * (texels - texture(len(texels))) ** 2).mean() / weight.mean()))


def recovered(texels, roughness):
    return rmse(texels) < 0.03 and abs(roughness - ROUGHNESS) < 0.01


def stage(side=64):
    """The lights belong to the scene, so every view pays for all four suns. Mitsuba's each have one."""
    scene, paint = osh.Scene(), osh.Material(base_color_map=texture(side), roughness=ROUGHNESS)
    scene.add(osh.Mesh.sphere(), paint)
    poles_up = [0, 2, 1]  # Mitsuba's sphere has its poles along z.
    scene.lights += [osh.DirectionalLight(direction=sun[poles_up], intensity=3) for sun in SUNS]
    return scene, paint, [osh.Camera.look_at(eye[poles_up], (0, 0, 0), yfov=30) for eye in EYES]


def ours(backend, **options):
    """Seconds and steps. The first fit compiles."""
    scene, paint, cameras = stage()
    with osh.Renderer(backend, size=(SIDE, SIDE), outputs="radiance", **options) as renderer:
        views = [(camera, renderer.render(scene, camera).radiance) for camera in cameras]
    for steps in (2, MOST_STEPS):
        paint.update(base_color_map=np.full((64, 64, 3), 0.5), roughness=0.6)
        reached, started = [], clock()

        def watch(step, error, reached=reached, started=started):
            if not recovered(paint.base_color_map.image.pixels[..., :3], paint.roughness):
                reached.clear()
            elif not reached:
                reached += clock() - started, step

        wrt = [(paint, "base_color_map"), (paint, "roughness")]
        result = osh.fit(scene, views, wrt, steps=steps, progress=watch, backend=backend, **options)
    texels, roughness = result.values
    seconds, step = reached or (np.inf, 0)
    ending = f"After {len(result.losses)}: RMSE {rmse(texels):.4f}, roughness {roughness:.4f}"
    print(f"oneshade {options}: {seconds:.2f} s, {step} steps. {ending}")
    return seconds


def mitsuba(integrator, samples, rate, decay, betas):
    import drjit as dr
    import mitsuba as mi

    mi.set_variant("llvm_ad_rgb")
    bitmap = {"type": "bitmap", "data": mi.TensorXf(texture()), "raw": True}
    bsdf = mi.load_dict({"type": "principled", "roughness": ROUGHNESS, "specular": 0.5, "base_color": bitmap})
    how = {"type": "prb", "max_depth": 2} if integrator == "prb" else {"type": "direct", "bsdf_samples": 0}
    views = []
    for index, (eye, direction) in enumerate(zip(EYES.tolist(), SUNS.tolist(), strict=True)):
        sun = {"type": "directional", "direction": direction, "irradiance": {"type": "rgb", "value": 3.0}}
        scene = mi.load_dict(
            {"type": "scene", "integrator": how, "ball": {"type": "sphere", "bsdf": bsdf}, "sun": sun},
            optimize=False,
        )
        film = {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}}
        pose = mi.ScalarTransform4f().look_at(eye, [0, 0, 0], [0, 0, 1])
        sensor = mi.load_dict(
            {
                "type": "perspective",
                "fov": 30,
                "to_world": pose,
                "film": film,
                "sampler": {"type": "stratified"},
            }
        )
        views.append((scene, sensor, mi.render(scene, sensor=sensor, spp=16, seed=10**6 + index)))
    dr.eval([view[2] for view in views])

    parameters, adam = mi.traverse(bsdf), mi.ad.Adam(lr=rate, beta_1=betas[0], beta_2=betas[1])
    color, rough = "base_color.data", "roughness.value"
    adam[color], adam[rough] = mi.TensorXf(np.full((64, 64, 3), 0.5, "f4")), mi.Float(0.6)
    parameters.update(adam)
    times, reached = [], None
    while len(times) < (reached + 5 if reached else MOST_STEPS):
        started = clock()
        adam.set_learning_rate(rate * decay ** len(times))
        for index, (scene, sensor, wanted) in enumerate(views):
            picture = mi.render(scene, parameters, sensor=sensor, spp=samples, seed=4 * len(times) + index)
            dr.backward(dr.mean(dr.square(picture - wanted), axis=None))
        adam.step()
        adam[color], adam[rough] = dr.clip(adam[color], 0, 1), dr.clip(adam[rough], 0.05, 1)
        parameters.update(adam)
        texels, roughness = np.array(adam[color]), float(adam[rough][0])
        times.append(clock() - started)
        reached = (reached or len(times)) if recovered(texels, roughness) else None
    seconds = reached * np.median(times) if reached else np.inf
    print(f"Mitsuba {integrator, samples, rate, decay, betas}: {seconds:.2f} s, {reached} steps", flush=True)
    return seconds


def costs(backend, texels, pixels, **options):
    scene, paint, (camera, *_) = stage(texels)
    wrt, weights = [(paint, "base_color_map"), (paint, "roughness")], np.ones((pixels, pixels, 3), "f4")
    with osh.Renderer(backend, size=(pixels, pixels), outputs="radiance", **options) as renderer:
        passes = (
            (lambda: renderer.render(scene, camera)),
            (lambda: renderer.backward(scene, weights, wrt, camera)),
        )
        forward, backward = (np.median([timed(each) for _ in range(6)][1:]) for each in passes)
        tracemalloc.start()
        passes[1]()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    print(
        f"{texels:4} texels, {pixels:3} pixels {options}: forward {1e3 * forward:.1f} ms, "
        f"backward {1e3 * backward:.1f} ms ({backward / forward:.1f} times), {peak / 2**20:.1f} MiB of arrays"
    )


def timed(work):
    started = clock()
    work()
    return clock() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else clock
    for size in ((64, 128), (256, 128), (512, 256), (1024, 512)):
        costs(arguments.backend, *size)
    costs(arguments.backend, 64, 128, antialias=1)
    mine = [ours(arguments.backend), ours(arguments.backend, antialias=1)]
    if importlib.util.find_spec("mitsuba"):
        grid = itertools.product(["prb"], [1, 4], [0.07, 0.1], [0.92, 0.97], [(0.3, 0.999), (0.6, 0.999)])
        theirs = min(mitsuba(*settings) for settings in (grid if arguments.tune else [TUNED]))
        print(
            f"oneshade is {theirs / mine[0]:.1f} times as soon, and {theirs / mine[1]:.1f} with antialias=1."
        )
