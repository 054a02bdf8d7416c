import json
import shutil

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize("scale", [[], ["--scale", "0.6"], ["--scale", "auto"]])
def test_masks_written_by_predict_score_what_evaluate_says(cli, run, scenes, tmp_path, scale):
    cli("predict", scenes / "images", "--model", run, "--out", tmp_path, *scale)
    matrix = np.zeros((3, 3), int)
    for path in (scenes / "masks").glob("test_*"):
        truth = (np.asarray(Image.open(path)).astype(int) + 1) // 128
        np.add.at(matrix, (truth, np.asarray(Image.open(tmp_path / "masks" / path.name))), 1)
    assert (
        json.loads(cli("evaluate", run, scenes, "--json", *scale).out)["confusion"]
        == matrix.tolist()
    )


def test_the_exported_file_scores_what_the_run_says(cli, run, scenes):
    stored = json.loads((run / "metrics.json").read_text())
    for split in ("val", "test"):
        scored = json.loads(
            cli("evaluate", run / "model.onnx", scenes, "--split", split, "--json").out
        )
        assert scored.keys() >= stored[split].keys() - {"format"}
        assert scored["miou"] == pytest.approx(stored[split]["miou"], abs=0.01)


def test_scoring_training_images_is_pointed_out(cli, run, scenes):
    assert "trained on 8 of these 14" in cli("evaluate", run, scenes, "--split", "all").err


def test_a_model_remembers_its_split_where_the_folder_has_none(cli, run, scenes, tmp_path):
    copy = shutil.copytree(scenes, tmp_path / "copy", ignore=shutil.ignore_patterns("split.csv"))
    scored = json.loads(cli("evaluate", run, copy, "--json").out)
    assert (scored["split"], scored["images"], scored["trained_on"]) == ("test", 3, 0)


def test_a_new_folder_without_splits_is_scored_whole(cli, refused, run, folder):
    (folder / "split.csv").unlink()
    assert json.loads(cli("evaluate", run, folder, "--json").out)["images"] == 7
    assert "no split.csv" in refused("evaluate", run, folder, "--split", "test")
