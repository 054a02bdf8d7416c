"""The share of a frame that each class covers."""

import numpy as np

from shallows.arrays import Mask
from shallows.legend import Legend


def concentrations(mask: Mask, legend: Legend) -> dict[str, float] | None:
    """Percentages of the pixels that are not ignored; None if all are."""
    pixels = [int(np.count_nonzero(mask == index)) for index in range(len(legend.classes))]
    if not any(pixels):
        return None
    return {
        name: 100 * sum(pixels[i] for i in ids) / sum(pixels) for name, ids in legend.shares.items()
    }
