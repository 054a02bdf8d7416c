import pytest
import torch

from shallows import ShallowsError
from shallows.models.checkpoint import load_trained


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_is_not_run(tmp_path):
    torch.save({"format": 1, "card": Touch(tmp_path / "ran")}, tmp_path / "best.ckpt")
    with pytest.raises(ShallowsError, match="holds more than weights"):
        load_trained(tmp_path / "best.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "target",
    ["builtins.print", "shallows.models.unet.torch.load", "shallows.models.building.resolve_name"],
)
def test_a_checkpoint_names_only_built_in_networks(run, tmp_path, target):
    torch.save(torch.load(run / "best.ckpt") | {"target": target}, tmp_path / "best.ckpt")
    with pytest.raises(ShallowsError, match="needs the code of"):
        load_trained(tmp_path / "best.ckpt")


def test_a_later_format_asks_for_an_upgrade(run, tmp_path):
    torch.save(torch.load(run / "best.ckpt") | {"format": 99}, tmp_path / "best.ckpt")
    with pytest.raises(ShallowsError, match="upgrade"):
        load_trained(tmp_path / "best.ckpt")
