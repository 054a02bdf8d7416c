"""A frame to one training crop."""

import numpy as np

from shallows.data.samples import Sample
from shallows.values import Values


class Augmentation(Values):
    name: str
    random_crop: bool = False
    flips: bool = False
    quarter_turns: bool = False


def training_crop(
    sample: Sample, side: int, plan: Augmentation, camera_scale: float, rng: np.random.Generator
) -> Sample:
    """At most ``side`` pixels each way; a smaller frame is used whole."""
    spare = [max(0, length - side) for length in sample.mask.shape]
    top, left = (rng.integers(s + 1) if plan.random_crop else round(s / 2) for s in spare)
    window = np.s_[top : top + side, left : left + side]
    image, mask = sample.image[window], sample.mask[window]
    for axis in (0, 1):
        if plan.flips and rng.random() < 0.5:
            image, mask = np.flip(image, axis), np.flip(mask, axis)
    if plan.quarter_turns and rng.random() < 0.5:
        image, mask = np.rot90(image), np.rot90(mask)
    return Sample(sample.name, image, mask)
