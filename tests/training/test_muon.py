import torch

from shallows.training.muon import Muon, orthogonalised


def test_singular_vectors_are_kept_and_values_brought_near_one():
    torch.manual_seed(0)
    matrices = [torch.randn(16, 40) * 1e-3, torch.randn(48, 20) * 50]
    for before, after in zip(matrices, orthogonalised(matrices), strict=True):
        left, _, right = torch.linalg.svd(before, full_matrices=False)
        values = left.T @ after @ right.T
        torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
        assert 0.6 < values.diag().min() <= values.diag().max() < 1.25


def test_everything_but_small_kernels_steps_as_in_adamw():
    shapes = [(32, 16, 1, 1), (32, 1, 3, 3), (3, 32, 1, 1), (32, 32, 3, 3), (32,)]
    stepped = []
    for kind in (Muon, torch.optim.AdamW):
        torch.manual_seed(0)
        weights = [torch.randn(shape, requires_grad=True) for shape in shapes]
        sum((w**3).sum() for w in weights).backward()
        kind(weights, lr=0.1).step()
        stepped.append(weights)
    assert [torch.equal(*pair) for pair in zip(*stepped, strict=True)] == [False, *[True] * 4]
