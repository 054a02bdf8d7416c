"""The network of Christensen, Mogensen and Ravn (2020). Its widths are inferred, not published."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LEAK = 0.2


class SonarUNet(nn.Module):
    """Max-pool down, transposed convolutions up, concatenated skips."""

    def __init__(self, in_channels: int, classes: int, widths: list[int], dropout: float) -> None:
        super().__init__()
        self.multiple = 2 ** (len(widths) - 1)
        self.binary = classes == 2
        self.down = nn.ModuleList(
            _conv_layer(i, o, dropout) for i, o in pairwise((in_channels, *widths))
        )
        steps = list(pairwise(reversed(widths)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(i, o, 2, 2) for i, o in steps)
        self.up = nn.ModuleList(_conv_layer(2 * o, o, dropout) for _, o in steps)
        self.head = nn.Conv2d(widths[0], 1 if self.binary else classes, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for stage in self.down:
            x = stage(F.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for enlarge, stage, skip in zip(self.enlarge, self.up, skips[-2::-1], strict=True):
            x = stage(torch.cat([skip, enlarge(x)], dim=1))
        logits = self.head(x)
        # Beside a zero, softmax is the paper's sigmoid, cross-entropy its binary cross-entropy,
        # and the larger logit its threshold of 0.5.
        return F.pad(logits, (0, 0, 0, 0, 1, 0)) if self.binary else logits


def _conv_layer(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    def unit(channels: int) -> list[nn.Module]:
        convolution = nn.Conv2d(channels, outputs, 3, padding=1)
        return [convolution, nn.BatchNorm2d(outputs), nn.LeakyReLU(LEAK, inplace=True)]

    return nn.Sequential(*unit(inputs), nn.Dropout(dropout), *unit(outputs))
