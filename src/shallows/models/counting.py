"""Parameters and multiply-adds, by fvcore."""

import copy
import warnings
from dataclasses import dataclass

import torch
from torch import nn

from shallows.models.segmenter import Segmenter


@dataclass(frozen=True)
class Counts:
    params: int
    trainable_params: int
    macs: int
    """Multiply-accumulates of convolutions alone."""
    mult_adds: int
    """fvcore's total with batch norm in training mode, the convention of Sola & Scott (2022)."""
    uncounted: dict[str, int]
    """Operators that fvcore has no rule for, and how often each ran."""
    size: tuple[int, int]


def count(segmenter: Segmenter, size: tuple[int, int]) -> Counts:
    """For one image of ``size`` (height, width)."""
    # A copy, because a pass in training mode moves the batch-norm statistics.
    network: nn.Module = copy.deepcopy(segmenter.network).cpu().train()
    image = torch.zeros(1, segmenter.mean.shape[1], *map(segmenter.padded, size))
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        from fvcore.nn import FlopCountAnalysis

        analysis = FlopCountAnalysis(network, image.contiguous(memory_format=torch.channels_last))
        analysis.unsupported_ops_warnings(False).uncalled_modules_warnings(False)
        by_operator = analysis.by_operator()
    return Counts(
        params=sum(p.numel() for p in network.parameters()),
        trainable_params=sum(p.numel() for p in network.parameters() if p.requires_grad),
        macs=int(by_operator["conv"]),
        mult_adds=int(sum(by_operator.values())),
        uncounted=dict(analysis.unsupported_ops()),
        size=size,
    )
