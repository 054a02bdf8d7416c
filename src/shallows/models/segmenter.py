"""Any network, made to take raw pixels of any size."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def spread_cells(cells: Tensor, side: int) -> Tensor:
    """``pixel_shuffle``: ``(N, C * side**2, h, w)`` to ``(N, C, h * side, w * side)``.

    As two plain transposes, which ONNX Runtime runs several times as fast as DepthToSpace.
    """
    batch, _, rows, columns = cells.shape
    lines = cells.reshape(-1, side, rows * columns).transpose(1, 2)
    lines = lines.reshape(-1, side, rows, columns * side).transpose(1, 2)
    return lines.reshape(batch, -1, rows * side, columns * side)


class Segmenter(nn.Module):
    """Normalises, pads to what the network needs, and crops the padding off again."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module, channels: int) -> None:
        super().__init__()
        self.network = network
        self.multiple: int = getattr(network, "multiple", 1)
        self.output_stride: int = getattr(network, "output_stride", 1)
        self.raw_pixels: bool = getattr(network, "raw_pixels", False)
        # Batch norm needs more than one value per channel at the coarsest level.
        self.min_side: int = getattr(network, "min_side", 2 * self.multiple)
        self.register_buffer("mean", torch.full((1, channels, 1, 1), 127.5))
        self.register_buffer("deviation", torch.full((1, channels, 1, 1), 64.0))

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 ``(N, H, W, C)`` to logits ``(N, classes, H, W)``."""
        return self.enlarged(self.coarse_logits(pixels), pixels)

    def coarse_logits(self, pixels: Tensor) -> Tensor:
        """Logits of the padded image, at the network's output stride."""
        x = pixels.permute(0, 3, 1, 2)
        below, right = (self.padded(side) - side for side in x.shape[2:])
        if torch.compiler.is_exporting() or below or right:
            x = F.pad(x, (0, right, 0, below), mode="replicate")
        return self.network(x.float() if self.raw_pixels else (x - self.mean) / self.deviation)

    def enlarged(self, logits: Tensor, pixels: Tensor) -> Tensor:
        if self.output_stride > 1:
            logits = F.interpolate(logits, scale_factor=float(self.output_stride), mode="bilinear")
        return logits[:, :, : pixels.shape[1], : pixels.shape[2]]

    def padded(self, side: int) -> Any:
        return torch.sym_max(
            self.min_side, (side + self.multiple - 1) // self.multiple * self.multiple
        )
