"""Mitsuba's half of path.py. It runs in Mitsuba's own environment: python path_mitsuba.py FOLDER."""

import json
import sys
import time
from pathlib import Path

import mitsuba as mi
import numpy as np

mi.set_variant("llvm_ad_rgb")


def rgb(color):
    return {"type": "rgb", "value": list(color)}


def bsdf(material):
    if "ior" in material:
        rough = {"distribution": "ggx", "alpha": material["roughness"] ** 2}
        return {"type": "roughdielectric", "int_ior": material["ior"], "ext_ior": 1.0, **rough}
    if "eta" not in material:
        return {"type": "diffuse", "reflectance": rgb(material["color"])}
    return {
        "type": "roughconductor",
        "distribution": "ggx",
        "alpha": material["roughness"] ** 2,
        "eta": rgb(material["eta"]),
        "k": rgb(material["k"]),
    }


def shape(folder, part):
    made = {
        "type": "ply",
        "filename": str(folder / part["file"]),
        "face_normals": part["flat"],
        "bsdf": bsdf(part) if "ior" in part else {"type": "twosided", "bsdf": bsdf(part)},
    }
    return made | ({"emitter": {"type": "area", "radiance": rgb(part["glow"])}} if any(part["glow"]) else {})


def envmap(pixels):
    """Mitsuba's image starts a quarter turn on, and has rows at the poles, not half a texel from them."""
    padded = np.pad(np.roll(pixels, -pixels.shape[1] // 4, 1), ((1, 1), (0, 0), (0, 0)), "edge").repeat(2, 0)
    return {"type": "envmap", "bitmap": mi.Bitmap(np.ascontiguousarray(padded[1:-2] + padded[2:-1]) / 2)}


def load(folder, job, sampler):
    pose = np.array(job["pose"]) * (-1, 1, -1, 1)
    scene = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": job["bounces"] + 2},
        "sensor": {
            "type": "perspective",
            "fov": job["yfov"],
            "fov_axis": "y",
            "to_world": mi.ScalarTransform4f(pose.tolist()),
            "film": {
                "type": "hdrfilm",
                "width": job["side"],
                "height": job["side"],
                "rfilter": {"type": "box"},
            },
            "sampler": {"type": sampler, "sample_count": job["samples"]},
        },
        **{f"part{index}": shape(folder, part) for index, part in enumerate(job["parts"])},
    }
    if job["environment"]:
        scene["environment"] = envmap(np.load(folder / job["environment"]))
    return mi.load_dict(scene)


def main(folder):
    job, results = json.loads((folder / "job.json").read_text()), {}
    for sampler in job["samplers"]:
        scene, images, seconds = load(folder, job, sampler), [], []
        for seed in range(job["seeds"] + 1):
            started = time.process_time()
            images.append(np.array(mi.render(scene, seed=seed)))
            seconds.append(time.process_time() - started)
        # The first render compiles.
        results |= {f"{sampler} images": images[1:], f"{sampler} seconds": seconds[1:]}
    np.savez(folder / "results.npz", **results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
