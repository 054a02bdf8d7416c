"""Muon (Jordan et al. 2024) for the small kernels of a network, and AdamW for the rest.

PyTorch's own Muon takes no convolution kernels, and goes through its matrices one by one, which
here would cost as much as the network.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
LONGEST_SIDE = 128
LEAST_OUTPUTS = 16
"""Larger kernels cost too much to orthogonalise; one with fewer outputs is a head."""
ADAMW_STEP_SIZE = 0.2
"""The root mean square of a typical AdamW step; matching it lets both share a learning rate."""
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    """Steps equally far in every direction of a kernel's gradient, so narrow layers fill up."""

    def __init__(self, params: Iterable[Tensor], **options: Any) -> None:
        every = list(params)
        groups = [[p for p in every if _is_small_kernel(p) == small] for small in (False, True)]
        super().__init__([{"params": group} for group in groups], **options)
        # Or a loss scaler would hand over gradients that are still scaled, and may be infinite.
        self._step_supports_amp_scaling = False

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        self._step_kernels(self.param_groups[1])
        super().step()
        return loss

    @torch.no_grad()
    def _step_kernels(self, group: dict[str, Any]) -> None:
        """Takes their gradients away, so that AdamW passes over them."""
        kernels, directions = [], []
        for kernel in group["params"]:
            if kernel.grad is not None:
                if not (state := self.state[kernel]):
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(kernel))
                momentum = state["momentum"].lerp_(kernel.grad, 1 - MOMENTUM)
                directions.append(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
                kernels.append(kernel)
                kernel.grad = None
        for kernel, step in zip(kernels, orthogonalised(directions), strict=True):
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(
                step.reshape(kernel.shape),
                alpha=group["lr"] * ADAMW_STEP_SIZE * max(step.shape) ** 0.5,
            )


def orthogonalised(matrices: list[Tensor]) -> list[Tensor]:
    """Each with its singular values brought near 1; all at once, padded with zeros."""
    if not matrices:
        return []
    rows, columns = map(max, zip(*(matrix.shape for matrix in matrices), strict=True))
    stack = matrices[0].new_zeros(len(matrices), rows, columns)
    windows = [(i, slice(m.shape[0]), slice(m.shape[1])) for i, m in enumerate(matrices)]
    for window, matrix in zip(windows, matrices, strict=True):
        stack[window] = matrix
    stack /= stack.norm(dim=(1, 2), keepdim=True) + 1e-9
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = stack @ stack.mT
        stack = stack.baddbmm(
            gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), stack, beta=linear
        )
    return [stack[window] for window in windows]


def _is_small_kernel(parameter: Tensor) -> bool:
    if parameter.ndim != 4 or parameter.shape[1] == 1:
        return False
    return len(parameter) >= LEAST_OUTPUTS and max(parameter.flatten(1).shape) <= LONGEST_SIDE
