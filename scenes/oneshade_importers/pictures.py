"""Decoding a model's images while its geometry is read."""

import os
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor

from oneshade import images
from oneshade.scene import Image
from oneshade_importers import limits


class Pictures:
    """Images by any key, each decoded once, on other threads. Use it in a `with` block."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "oneshade-image")
        self._started: dict[Hashable, Future[Image]] = {}
        self._pixels = 0

    def start(self, key: Hashable, name: str, read: Callable[[], images.Data]) -> None:
        if key not in self._started:
            data = read()
            width, height = images.size_of(data, name)
            self._pixels += width * height
            limits.check(self._pixels, limits.IMAGE_PIXELS, "pixels in its images")
            self._started[key] = self._pool.submit(Image.decode, data, name)

    def __getitem__(self, key: Hashable) -> Image:
        return self._started[key].result()

    def __enter__(self) -> "Pictures":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
