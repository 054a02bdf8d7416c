import pytest
import torch

from shallows.models.blocks import LocalBinaryBlock
from shallows.models.counting import count
from shallows.training.start import untrained

# Total parameters, trainable parameters and millions of Mult-Adds: Table 1 of Sola & Scott (2022).
TABLE_1 = {
    "full_unet": (17_267_523, 17_267_523, 62_764),
    "full_dsc_unet": (1_983_713, 1_983_713, 7717),
    "full_lbc_unet": (16_498_842, 794_697, 71_048),
    "full_dsc_lbc_unet": (821_220, 794_697, 3402),
    "small_unet": (260_451, 260_451, 8237),
    "small_dsc_unet": (35_777, 35_777, 1223),  # printed as 1123
    "small_lbc_unet": (253_050, 13_353, 9479),
    "small_dsc_lbc_unet": (16_260, 13_353, 637),
    "deeplabv3": (11_020_851, 11_020_851, 3898),
    "lraspp": (3_218_478, 3_218_478, 826),
}


@pytest.mark.parametrize("model", TABLE_1)
def test_counts_equal_table_1(settings_of, model):
    counts = count(
        untrained(settings_of(f"model={model}"), 3, download=False).segmenter, (320, 320)
    )
    assert (counts.params, counts.trainable_params, counts.mult_adds // 10**6) == TABLE_1[model]


def test_macs_equal_a_hand_count_and_counting_changes_nothing(settings_of):
    segmenter = untrained(settings_of("model=small_dsc_lbc_unet"), 3).segmenter
    before = {key: value.clone() for key, value in segmenter.state_dict().items()}
    counts = count(segmenter, (320, 320))
    blocks = [
        (3, 32, 320),
        (32, 64, 160),
        (64, 64, 80),
        (128, 32, 160),
        (64, 32, 320),
        (32, 3, 320),
    ]
    assert counts.macs == sum(i * (9 + o) * side**2 for i, o, side in blocks)
    assert counts.uncounted["aten::max_pool2d"] == 2
    torch.testing.assert_close(segmenter.state_dict(), before)


def test_skiff_is_within_its_budget(settings_of):
    counts = count(untrained(settings_of("model=skiff"), 3).segmenter, (320, 320))
    assert counts.macs <= 80e6 and counts.params <= 50_000


@pytest.mark.parametrize("sparsity", [0.25, 0.8])
def test_ternary_kernels(sparsity):
    torch.manual_seed(0)
    kernel = LocalBinaryBlock(64, 8, depthwise=False, sparsity=sparsity).ternary.weight
    assert set(kernel.unique().tolist()) == {-1, 0, 1}
    assert (kernel == 1).float().mean() == pytest.approx(sparsity / 2, abs=0.01)
    assert (kernel == -1).float().mean() == pytest.approx(sparsity / 2, abs=0.01)


def test_the_residual_is_the_input_before_batch_norm():
    block = LocalBinaryBlock(1, 1, depthwise=True, sparsity=1).eval()
    block.norm.running_mean.fill_(1)
    block.ternary.weight.fill_(1)
    torch.nn.init.constant_(block.pointwise.weight, 2)
    torch.nn.init.zeros_(block.pointwise.bias)
    assert block(torch.full((1, 1, 1, 1), 4.0)).item() == pytest.approx(2 * ((4 - 1) + 4), abs=1e-3)
