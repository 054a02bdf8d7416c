"""What an exported file computes: pixels to class ids and coarse logits."""

import torch
from torch import Tensor, nn

from shallows.models.segmenter import Segmenter

FEW_CLASSES = 8


class Deployed(nn.Module):
    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        stride = self.segmenter.output_stride
        logits = self.segmenter.coarse_logits(image)
        rows, columns = ((side + stride - 1) // stride for side in image.shape[1:3])
        return _argmax(self.segmenter.enlarged(logits, image)), logits[:, :, :rows, :columns]


def _argmax(logits: Tensor) -> Tensor:
    """Comparing whole planes is several times as fast as ONNX Runtime's strided ArgMax."""
    if logits.shape[1] > FEW_CLASSES:
        return logits.argmax(dim=1).byte()
    best, *planes = logits.split(1, dim=1)
    mask = None
    for index, plane in enumerate(planes, start=1):
        wins = (plane > best).float() * index
        mask = wins if mask is None else torch.maximum(mask, wins)
        best = torch.maximum(best, plane)
    assert mask is not None
    return mask.squeeze(1).byte()
