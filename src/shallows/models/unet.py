"""The U skeleton that the eight UNets of Sola & Scott (2022) share."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from shallows.models.blocks import LocalBinaryBlock, separable_unit, standard_unit

ENCODER_WIDTHS = {"full": (64, 128, 256, 512, 512), "small": (32, 64, 64)}
UNITS = {"standard": standard_unit, "dsc": separable_unit}
DEPTHWISE = {"lbc": False, "dsc_lbc": True}


class UNet(nn.Module):
    """Max-pool down, bilinear up, concatenated skips; ``block`` is the body of every stage."""

    def __init__(
        self,
        in_channels: int,
        classes: int,
        size: Literal["full", "small"],
        block: Literal["standard", "dsc", "lbc", "dsc_lbc"],
        sparsity: float = 0.8,
    ) -> None:
        super().__init__()
        if not 0 < sparsity <= 1:
            raise ValueError(f"sparsity is a share above 0 and at most 1, not {sparsity}")

        def stage(inputs: int, middle: int, outputs: int) -> nn.Module:
            if block in UNITS:
                return nn.Sequential(UNITS[block](inputs, middle), UNITS[block](middle, outputs))
            return LocalBinaryBlock(inputs, outputs, depthwise=DEPTHWISE[block], sparsity=sparsity)

        widths = ENCODER_WIDTHS[size]
        skips = widths[-2::-1]
        first = widths[0]
        self.multiple = 2 ** len(skips)
        self.down = nn.ModuleList(
            stage(i, o, o) for i, o in zip((in_channels, *widths[:-1]), widths, strict=True)
        )
        self.up = nn.ModuleList(
            stage(2 * skip, skip, o) for skip, o in zip(skips, (*skips[1:], first), strict=True)
        )
        self.head = nn.Conv2d(first, classes, 1) if block in UNITS else stage(first, first, classes)

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for stage in self.down:
            x = stage(F.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for stage, skip in zip(self.up, skips[-2::-1], strict=True):
            x = F.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=True)
            x = stage(torch.cat([skip, x], dim=1))
        return self.head(x)
