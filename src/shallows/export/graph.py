"""What an exported file computes: pixels to class ids and coarse logits."""

from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from shallows.models.segmenter import Segmenter, spread_cells

FEW_CLASSES = 6
"""Up to here, comparing whole planes is several times as fast as ONNX Runtime's ArgMax."""


class Deployed(nn.Module):
    def __init__(self, segmenter: Segmenter, classes: int) -> None:
        super().__init__()
        self.segmenter = segmenter
        self.classes = classes
        self.leads = _lead_kernel(classes, segmenter.output_stride)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The logits cover the padded image, which starts at the same top-left corner."""
        logits = self.segmenter.coarse_logits(image)
        stride = self.segmenter.output_stride
        if self.classes > FEW_CLASSES:
            return self.segmenter.enlarged(logits, image).argmax(dim=1).byte(), logits
        if stride == 1:
            first, *others = logits.split(1, dim=1)
            mask = _winner(first, others)
        else:
            # Resizing logits to full size would cost as much as a small network. So each cell
            # keeps its stride x stride pixels as channels, and only the ids are spread out.
            leads = F.conv2d(F.pad(logits, (1, 1, 1, 1), mode="replicate"), self.leads)
            mask = spread_cells(_winner(torch.zeros(()), leads.split(stride**2, dim=1)), stride)
        return mask[:, :, : image.shape[1], : image.shape[2]].squeeze(1), logits


def _winner(best: Tensor, others: list[Tensor]) -> Tensor:
    """The index of the largest plane, ``best`` being number 0."""
    wins = []
    for index, plane in enumerate(others, start=1):
        wins.append((plane > best).byte() * index)
        best = torch.maximum(best, plane)
    return reduce(torch.maximum, wins)


def _lead_kernel(classes: int, stride: int) -> Tensor:
    """3x3 weights that give, bilinearly at each pixel of a cell, each class's lead over class 0."""
    centres = (torch.arange(stride) + 0.5) / stride - 0.5
    along = (1 - (centres[:, None] - torch.arange(-1, 2)).abs()).clamp(min=0)
    lead = torch.eye(classes)[1:] - torch.eye(classes)[0]
    return torch.einsum("oc,yi,xj->oyxcij", lead, along, along).flatten(0, 2).contiguous()
