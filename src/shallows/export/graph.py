"""What an exported file computes: pixels to class ids and coarse logits.

It equals the network in PyTorch, arranged so that as little as possible is not a convolution.
"""

from functools import reduce
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from shallows.models.segmenter import Segmenter, spread_cells
from shallows.models.skiff import CURVE_KNEE, CURVE_SPAN, Skiff

FEW_CLASSES = 6
"""Up to here, comparing whole planes is several times as fast as ONNX Runtime's ArgMax."""
BLOCK = 4
"""The 16 pixels of a block fill one vector register."""


class Deployed(nn.Module):
    def __init__(self, segmenter: Segmenter, classes: int) -> None:
        super().__init__()
        self.segmenter = segmenter
        self.classes = classes
        network = segmenter.network
        self.stem = RowStem(network) if type(network) is Skiff else None
        self.in_blocks = segmenter.output_stride in (2, BLOCK) and segmenter.multiple % BLOCK == 0
        self.leads = _lead_kernels(classes, segmenter.output_stride) if self.in_blocks else []

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The logits cover the padded image, which starts at the same top-left corner."""
        logits = self.logits(image)
        return self._ids(logits)[:, : image.shape[1], : image.shape[2]], logits

    def logits(self, image: Tensor) -> Tensor:
        if self.stem is None:
            return self.segmenter.coarse_logits(image)
        below, right = (self.segmenter.padded(side) - side for side in image.shape[1:3])
        padded = F.pad(image[:, None], (0, 0, 0, right, 0, below), mode="replicate")
        return self.segmenter.network.after_stem(self.stem(padded.flatten(3)))  # type: ignore[operator]

    def _ids(self, logits: Tensor) -> Tensor:
        stride = self.segmenter.output_stride
        if self.in_blocks and self.classes <= FEW_CLASSES:
            # Resizing logits to full size would cost as much as a small network. So each block
            # keeps its pixels as channels, and only the ids are spread out.
            padded = F.pad(logits, (1, 1, 1, 1), mode="replicate")
            first, *others = (F.conv2d(padded, lead, stride=BLOCK // stride) for lead in self.leads)
            best = first.relu()
            return spread_cells(_winner(best, others, [(best > 0).byte()]), BLOCK).squeeze(1)
        if stride > 1:
            logits = F.interpolate(logits, scale_factor=float(stride), mode="bilinear")
        if self.classes > FEW_CLASSES:
            return logits.argmax(dim=1).byte()
        first, *others = logits.split(1, dim=1)
        return _winner(first, others, []).squeeze(1)


class RowStem(nn.Module):
    """Skiff's tone curve and stem, on rows of interleaved channels: nothing is transposed.

    All of the curve but its reciprocal is linear, and so goes into the weights.
    """

    def __init__(self, skiff: Skiff) -> None:
        super().__init__()
        convolution, norm, _ = cast(Any, skiff.stem.eval())
        stem = fuse_conv_bn_eval(convolution, norm)
        weight, bias = stem.get_parameter("weight").detach(), stem.get_parameter("bias").detach()
        self.channels, self.stride = weight.shape[1], stem.stride[0]
        rows = weight.permute(0, 2, 3, 1).flatten(2)[:, None]
        self.weight = nn.Parameter(rows * -CURVE_SPAN * CURVE_KNEE)
        self.bias = nn.Parameter(bias + CURVE_SPAN / 2 * weight.sum((1, 2, 3)))

    def forward(self, rows: Tensor) -> Tensor:
        """From uint8 ``(N, 1, H, W * C)``. The curve is zero at its knee, so that is the padding."""
        padded = F.pad(rows, (self.channels, self.channels, 1, 1), value=CURVE_KNEE)
        curved = (padded.float() + CURVE_KNEE).reciprocal()
        return F.conv2d(
            curved, self.weight, self.bias, (self.stride, self.stride * self.channels)
        ).relu()


def _winner(best: Tensor, others: list[Tensor], wins: list[Tensor]) -> Tensor:
    """The id of the largest plane. ``wins`` holds those of the planes that ``best`` stands for."""
    for index, plane in enumerate(others, start=len(wins) + 1):
        wins.append((plane > best).byte() * index)
        best = torch.maximum(best, plane)
    return reduce(torch.maximum, wins)


def _lead_kernels(classes: int, stride: int) -> list[Tensor]:
    """For each class but the first, weights that give its bilinear lead over it at a block's pixels."""
    centres = (torch.arange(BLOCK) + 0.5) / stride - 0.5
    along = (1 - (centres[:, None] - torch.arange(-1, BLOCK // stride + 1)).abs()).clamp(min=0)
    leads = torch.eye(classes)[1:] - torch.eye(classes)[0]
    return [
        torch.einsum("c,yi,xj->yxcij", lead, along, along).flatten(0, 1).contiguous()
        for lead in leads
    ]
