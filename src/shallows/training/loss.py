"""What training minimises."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from shallows.data.samples import Sample
from shallows.legend import IGNORE
from shallows.training.settings import Recipe


def class_weights(samples: list[Sample], classes: int, power: float) -> Tensor:
    """``(1 / share) ** power``, scaled so that the mean pixel weighs 1."""
    pixels = sum(np.bincount(s.mask.ravel(), minlength=IGNORE + 1)[:classes] for s in samples)
    shares = np.maximum(pixels / np.sum(pixels), 1e-4)
    weights = shares**-power
    return torch.tensor(weights / (weights @ shares) if power else weights, dtype=torch.float32)


def training_loss(logits: Tensor, masks: Tensor, weights: Tensor, recipe: Recipe) -> Tensor:
    """Weighted cross-entropy per labelled pixel; 0 for a batch that has none."""
    total = F.cross_entropy(logits, masks, weights, ignore_index=IGNORE, reduction="sum")
    return total / (masks != IGNORE).sum().clamp(min=1)
