"""How long a call takes."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

import numpy as np

from shallows.arrays import Pixels


def median_seconds(call: Callable[[], object], budget_s: float = 1, least: int = 3) -> float:
    """After a warm-up: the median of ``least`` calls, or of as many as fit the budget."""
    for duration, minimum in ((budget_s / 4, 1), (budget_s, least)):
        times: list[float] = []
        while len(times) < minimum or sum(times) < duration:
            began = perf_counter()
            call()
            times.append(perf_counter() - began)
    return median(times)


def noise_image(size: tuple[int, int], channels: int) -> Pixels:
    """An input to time a network on; its speed does not depend on the content."""
    return np.random.default_rng(0).integers(256, size=(*size, channels), dtype=np.uint8)
