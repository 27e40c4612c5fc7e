"""Fit the numbers in plugins/oneshade_raster/ambient/taps.slang to some environments, and print them.

    python benchmarks/fit_taps.py courtyard.exr studio.exr sunrise.hdr

Each is turned many ways, and the taps are to match a white metal's narrow lobe, summed over every texel.
"""

import itertools
import sys

import numpy as np
from oneshade_raster.ambient.texels import resized
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import oneshade as osh

WIDTH, HEIGHT, TURNS = 160, 80, 400
ROUGHNESSES = (0.25, 0.35, 0.5, 0.65, 0.8)
SHARES = {
    0.12: 0.05,
    0.3: 0.12,
    0.5: 0.2,
    0.7: 0.24,
    0.85: 0.21,
    0.97: 0.18,
}  # Of a sphere's picture, by v.z.
ROOTS, ANGLES = np.linspace(0.3, 1, 29), np.linspace(-1.2, 2.2, 171)  # Of roughness; from the normal.
START = [
    *(0.22, 0.23, 0.86, -0.17),
    *(2.35, 0.14, -3.15, -0.04, 0.43, -0.46, 0.49, -0.24, 0.27),
    *(0.19, -0.49, -1.62, 0.01, 0.67, -1.15, 0.16, 0.47, 0.39),
    *(-1.56, -0.52, 0.7, 0.57, -0.05, -0.66, -0.15, 0.34, 0.34),
]

POLAR = (np.arange(HEIGHT)[:, None] + 0.5) * np.pi / HEIGHT
AZIMUTH = (np.arange(WIDTH) + 0.5) * 2 * np.pi / WIDTH - np.pi
FRAMES = Rotation.random(TURNS, random_state=1).as_matrix()


def blurred(images, roughness):
    """Under GGX seen head on, which is a convolution along each pair of rows."""
    sines = np.sin(POLAR[:, 0])
    cosine = np.outer(*[np.cos(POLAR)] * 2)[..., None] + np.multiply.outer(
        np.outer(sines, sines), np.cos(AZIMUTH - AZIMUTH[0])
    )
    kernel = cosine.clip(0) / ((1 + cosine) / 2 * (roughness**4 - 1) + 1) ** 2 * sines[:, None]
    kernel /= kernel.sum((1, 2), keepdims=True)
    return np.fft.irfft(np.einsum("ijk,ejk->eik", np.fft.rfft(kernel).real, np.fft.rfft(images)))


def in_plane(images):
    """Each blur of each turned image, at each angle in the plane of incidence."""
    x, y, z = np.einsum("nij,ja->ian", FRAMES, [-np.sin(ANGLES), 0 * ANGLES, np.cos(ANGLES)])
    place = np.arccos(y) / np.pi * HEIGHT - 0.5, (0.5 + np.arctan2(z, x) / (2 * np.pi)) * WIDTH - 0.5
    return np.array(
        [
            np.hstack(
                [map_coordinates(each, place, order=1, mode="nearest") for each in blurred(images, r**2)]
            )
            for r in ROOTS
        ]
    )


def integrals(images):
    around = np.broadcast_arrays(
        np.sin(POLAR) * np.cos(AZIMUTH), np.cos(POLAR), np.sin(POLAR) * np.sin(AZIMUTH)
    )
    x, y, z = np.einsum("ip,nij->jnp", np.reshape(around, (3, -1)), FRAMES).astype(np.float32)
    z, area = z.clip(0), np.broadcast_to(np.sin(POLAR), images.shape[1:]).ravel()
    for roughness, mu in itertools.product(ROUGHNESSES, SHARES):
        a2, sine = roughness**4, (1 - mu * mu) ** 0.5
        aside, up = (x + sine) ** 2 + y * y, (z + mu) ** 2
        masking = z / (z * (a2 * sine**2 + mu * mu) ** 0.5 + mu * np.sqrt(a2 * (1 - z * z) + z * z))
        lobe = ((aside + up) / (aside + a2 * up)) ** 2 * masking * area
        yield roughness, mu, (images.reshape(len(images), -1) @ lobe.T / lobe.sum(1)).ravel()


def tapped(table, numbers, roughness, mu):
    def look(angle, roughness):
        i, s = divmod(np.interp(max(roughness, 0) ** 0.5, ROOTS, np.arange(len(ROOTS))) * 0.999999, 1)
        j, t = divmod(np.interp(angle, ANGLES, np.arange(len(ANGLES))) * 0.999999, 1)
        cell = table[int(i) : int(i) + 2, int(j) : int(j) + 2]
        return np.tensordot(np.outer((1 - s, s), (1 - t, t)), cell, 2)

    alpha, slant, taps = roughness**2, 1 - mu, numbers[4:].reshape(3, -1)
    terms = np.array([1, slant, alpha, alpha * slant])
    lean = (1 - mu * mu) ** 0.5 * (1 - alpha**2) / (1 + (4 - 3 * mu) * alpha**2)  # dominant_direction
    angles = np.arctan2(lean, (1 - lean**2) ** 0.5 + alpha * taps[:, :4] @ terms)
    widths = roughness * (1 + taps[:, 4:8] @ (slant**2, *terms[1:]))
    broad = min(alpha * numbers[:4] @ terms, 1)
    narrow = taps[:, 8] / taps[:, 8].sum() @ [look(*each) for each in zip(angles, widths, strict=True)]
    return broad * look(0, 1) + (1 - broad) * narrow


def main(paths):
    images = np.array([resized(osh.Image.load(path).pixels, (WIDTH, HEIGHT))[..., 1] for path in paths])
    images /= (images * np.sin(POLAR)).mean((1, 2), keepdims=True) * np.pi / 2
    table, cases = in_plane(images), list(integrals(images))

    def residuals(numbers):
        errors = [SHARES[mu] * (tapped(table, numbers, r, mu) - exact) for r, mu, exact in cases]
        return np.concatenate([*errors, 0.004 * (numbers - START)])

    def slopes(numbers):
        here = residuals(numbers)
        return np.transpose([(residuals(numbers + step) - here) / 0.01 for step in 0.01 * np.eye(len(START))])

    numbers = least_squares(residuals, START, slopes, loss="soft_l1", f_scale=0.004, max_nfev=30).x
    taps = numbers[4:].reshape(3, -1)
    print("TAP_LEAN", taps[:, :4].round(2).tolist())
    print("TAP_WIDTH", taps[:, 4:8].round(2).tolist())
    print("TAP_WEIGHT", (taps[:, 8] / taps[:, 8].sum()).round(2).tolist())
    print("COSINE_SHARE", numbers[:4].round(2).tolist())


if __name__ == "__main__":
    main(sys.argv[1:])
