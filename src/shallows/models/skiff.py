"""Skiff: a segmentation network that does none of its work at full resolution."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

from shallows.models.segmenter import spread_cells

CURVE_KNEE, CURVE_SPAN = 128, 8


class Separable(nn.Module):
    """Depthwise and 1x1, with a residual where the shape allows."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__()
        self.residual = inputs == outputs and stride == 1
        self.depthwise = nn.Conv2d(
            inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False
        )
        self.pointwise = _pointwise(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        y = self.pointwise(self.depthwise(x))
        return (y + x if self.residual else y).relu_()


class Skiff(nn.Module):
    """``widths`` are the channels at the stride of the ``stem``, twice that, and so on; ``depths``
    the blocks at each stride after the first, whose depthwise kernels are ``kernel`` wide.

    Widths that are multiples of 16 fill the vector registers of ONNX Runtime's kernels. Nothing
    pools globally, so a pixel's class does not depend on how an image is tiled.
    """

    raw_pixels = True

    def __init__(
        self,
        in_channels: int,
        classes: int,
        widths: list[int],
        depths: list[int],
        kernel: int = 3,
        stem: int = 4,
    ) -> None:
        super().__init__()
        if stem not in (2, 4) or kernel % 2 == 0:
            raise ValueError("stem is 2 or 4, and kernel is odd")
        self.multiple, self.output_stride = stem * 2 ** len(depths), stem // 2
        self.stem = nn.Sequential(
            nn.Conv2d(in_channels, widths[0], stem + 2, stem, 1, bias=False),
            nn.BatchNorm2d(widths[0]),
            nn.ReLU(inplace=True),
        )
        steps = list(pairwise(widths))
        self.down = nn.ModuleList(
            nn.Sequential(
                Separable(fine, coarse, kernel, 2),
                *(Separable(coarse, coarse, kernel) for _ in range(depth - 1)),
            )
            for (fine, coarse), depth in zip(steps, depths, strict=True)
        )
        self.narrow = nn.ModuleList(_pointwise(coarse, fine) for fine, coarse in reversed(steps))
        self.up = nn.ModuleList(Separable(fine, fine, 3) for fine, _ in reversed(steps))
        # Each cell predicts its own 2x2 sub-cells, which sharpens outlines at almost no cost.
        self.head = nn.Conv2d(widths[0], 4 * classes, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        """From levels 0-255."""
        # Close to a logarithm, which turns exposure and white balance into offsets, but a fifth
        # of its cost. It spans -4 to 1.3.
        curved = CURVE_SPAN / 2 - CURVE_SPAN * CURVE_KNEE / (pixels + CURVE_KNEE)
        return self.after_stem(self.stem(curved))

    def after_stem(self, x: Tensor) -> Tensor:
        skips = []
        for stage in self.down:
            skips.append(x)
            x = stage(x)
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            x = stage(F.interpolate(narrow(x), scale_factor=2.0, mode="bilinear") + skips.pop())
        return spread_cells(self.head(x), 2)


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))
