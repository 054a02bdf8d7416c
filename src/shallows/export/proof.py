"""An exported model held against the network in PyTorch, from image to mask."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shallows.data.samples import Sample
from shallows.runtime.model import Model
from shallows.scoring.scores import confusion, scores

LEAST_AGREEMENT_PCT = 99.9
MOST_IOU_LOST = 1
LEAST_ROUGH_AGREEMENT_PCT = 90
"""IoU proves nothing on frames that the network itself gets wrong."""


@dataclass(frozen=True)
class Proof:
    agreement_pct: float
    iou_before: dict[str, float | None]
    iou_after: dict[str, float | None]

    @property
    def losses(self) -> dict[str, float]:
        """Of IoU, by class."""
        return {
            name: (iou or 0) - (self.iou_after[name] or 0) for name, iou in self.iou_before.items()
        }

    def objection(self, precision: str) -> str | None:
        agreement = f"{self.agreement_pct:.3f}% of pixels equal PyTorch's"
        least = LEAST_AGREEMENT_PCT if precision == "f32" else LEAST_ROUGH_AGREEMENT_PCT
        lost = [
            f"{name} falls from {self.iou_before[name]:.1f} to {self.iou_after[name] or 0:.1f}"
            for name, loss in self.losses.items()
            if loss > MOST_IOU_LOST
        ]
        if lost and precision != "f32":
            return f"no class may lose over {MOST_IOU_LOST} IoU, but {' and '.join(lost)} ({agreement})"
        return None if self.agreement_pct >= least else f"{agreement}, and {least}% must"


def prove(reference: Model, exported: Model, samples: Iterable[Sample], scale: float) -> Proof:
    """On whole frames; and for agreement, also on an odd-sized cut of the first."""
    names = reference.classes
    matrices, equal, pixels = np.zeros((2, len(names), len(names)), int), 0, 0
    for sample in samples:
        height, width = sample.mask.shape
        cuts = [] if pixels else [sample.image[: (height // 2) | 1, : (2 * width // 3) | 1]]
        for image in (*cuts, sample.image):
            masks = [model.segment(image, scale) for model in (reference, exported)]
            equal, pixels = equal + int((masks[0] == masks[1]).sum()), pixels + masks[0].size
        matrices += [confusion(sample.mask, mask, len(names)) for mask in masks]
    return Proof(100 * equal / pixels, *(scores(matrix, names)["iou"] for matrix in matrices))
