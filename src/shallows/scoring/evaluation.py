"""A model against labelled frames. A run's own scores and ``evaluate`` both come from here."""

from typing import Any

import numpy as np

from shallows.arrays import Mask
from shallows.data.conditions import Condition, frames_under
from shallows.data.samples import Entry
from shallows.legend import IGNORE
from shallows.progress import track
from shallows.runtime.model import Model
from shallows.scoring.scores import confusion, scores


def evaluate(
    model: Model, entries: list[Entry], condition: Condition, scale: float | None = None
) -> dict[str, Any]:
    """Scores pooled over whole frames, at the resolution of their labels."""
    card = model.card
    names, shares = card.legend.names, card.legend.shares
    camera_scale = card.camera_scale * card.scale / (scale or card.scale)
    matrix = np.zeros((len(names), len(names)), np.int64)
    errors: dict[str, list[float]] = {name: [] for name in shares}
    readers = frames_under(condition, entries, card.channels, camera_scale)
    for read in track(readers, "Scoring", len(readers)):
        sample = read()
        prediction = model.segment(sample.image, scale, smooth=condition.smooth)
        matrix += confusion(sample.mask, prediction, len(names))
        if sample.mask.min() != IGNORE:
            for name, ids in shares.items():
                errors[name].append(concentration_error(sample.mask, prediction, ids))
    medians = {name: float(np.median(each)) if each else None for name, each in errors.items()}
    return {
        **scores(matrix, names),
        "concentration_error": medians,
        "images": len(entries),
        "condition": condition.name,
    }


def concentration_error(truth: Mask, prediction: Mask, ids: list[int]) -> float:
    """Singh et al. (2020): mean absolute error, in points, of the share of each image column."""
    counted = truth != IGNORE
    heights = counted.sum(axis=0, dtype=np.int32)
    excess = sum(
        ((prediction == i) & counted).sum(axis=0, dtype=np.int32)
        - (truth == i).sum(axis=0, dtype=np.int32)
        for i in ids
    )
    return float(100 * np.mean(np.abs(excess)[heights > 0] / heights[heights > 0]))
