"""The four stage bodies of Sola & Scott (2022): standard, DSC, LBC and DSC LBC."""

import torch
from torch import Tensor, nn


def standard_unit(inputs: int, outputs: int) -> nn.Sequential:
    """3x3 convolution, batch norm, ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def separable_unit(inputs: int, outputs: int) -> nn.Sequential:
    """Depthwise 3x3, 1x1, batch norm, ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs),
        nn.Conv2d(inputs, outputs, 1),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class LocalBinaryBlock(nn.Module):
    """``P(ReLU(K * BN(x)) + x)``: K is a frozen ternary 3x3 kernel, P a trainable 1x1.

    ``sparsity`` is the expected share of K that is *not* zero, as in the paper.
    """

    def __init__(self, inputs: int, outputs: int, *, depthwise: bool, sparsity: float) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(inputs)
        self.ternary = nn.Conv2d(
            inputs, inputs, 3, padding=1, groups=inputs if depthwise else 1, bias=False
        )
        kernel = self.ternary.weight.requires_grad_(False)
        signs = torch.randint_like(kernel, 2) * 2 - 1
        kernel.copy_(signs * (torch.rand_like(kernel) < sparsity))
        self.pointwise = nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.pointwise(self.ternary(self.norm(x)).relu_() + x)


def gain_of(norm: nn.BatchNorm2d) -> Tensor:
    """What it multiplies each channel by, once trained."""
    return norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
