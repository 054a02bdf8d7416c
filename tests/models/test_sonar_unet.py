import pytest
import torch
import torch.nn.functional as F

from shallows.models.counting import count
from shallows.training.loss import training_loss
from shallows.training.start import untrained


@pytest.fixture(scope="module")
def settings(settings_of):
    return settings_of("experiment=sonar_paper", "data=sonar_debris")


def test_its_size_fills_the_papers_22_mb_with_the_optimisers_two_slots(settings):
    counts = count(untrained(settings, 1).segmenter, (320, 128))
    assert 3 * 4 * counts.params / 2**20 == pytest.approx(22, abs=0.5)
    assert counts.macs == pytest.approx(1884e6, rel=0.001)


def test_its_loss_is_binary_cross_entropy_and_its_start_he_normal(settings):
    network, recipe = untrained(settings, 1).segmenter.network, settings.trainer
    logits, masks = (
        network(torch.randn(2, 1, 32, 32)),
        torch.randint(2, (2, 32, 32), dtype=torch.uint8),
    )
    loss = training_loss(logits, masks, 1, torch.ones(2), recipe.overlap_weight)
    assert loss.item() == pytest.approx(
        F.binary_cross_entropy(logits[:, 1].sigmoid(), masks.float()).item(), rel=1e-4
    )
    assert network.down[4][0].weight.std().item() == pytest.approx((2 / (128 * 9)) ** 0.5, rel=0.02)
    assert (settings.optimizer.lr, recipe.batch_size, recipe.class_weight_power) == (5e-5, 4, 0)
