import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchmetrics.functional import classification as reference

from shallows.scoring.evaluation import concentration_errors
from shallows.scoring.scores import confusion, iou_together, scores


def test_by_hand():
    result = scores([[6, 2], [1, 1]], ["water", "ice"])
    assert result["iou"] == pytest.approx({"water": 600 / 9, "ice": 25})
    assert result["mpa"] == pytest.approx((75 + 50) / 2)
    assert result["accuracy"] == pytest.approx(70)
    assert result["fw_iou"] == pytest.approx(0.8 * 600 / 9 + 0.2 * 25)


def test_two_classes_taken_as_one():
    assert iou_together(np.array([[9, 1, 0], [1, 2, 3], [0, 1, 2]]), [1, 2]) == 80


def test_a_class_absent_on_both_sides_is_left_out_but_an_invented_one_is_not():
    absent = scores([[5, 0, 0], [0, 0, 0], [0, 0, 5]], "abc")
    assert (absent["miou"], absent["mpa"], absent["iou"]["b"]) == (100, 100, None)
    invented = scores([[5, 5], [0, 0]], "ab")
    assert (invented["miou"], invented["mpa"], invented["recall"]["b"]) == (25, 50, None)


@given(st.integers(0, 1000), st.integers(2, 20))
def test_against_torchmetrics(seed, classes):
    rng = np.random.default_rng(seed)
    truth, prediction = rng.integers(classes, size=(2, 40, 40), dtype=np.uint8)
    truth[:3] = 255
    result = scores(confusion(truth, prediction, classes), [str(i) for i in range(classes)])
    functions = {
        "iou": reference.multiclass_jaccard_index,
        "precision": reference.multiclass_precision,
        "recall": reference.multiclass_recall,
        "f1": reference.multiclass_f1_score,
    }
    for key, function in functions.items():
        pair = torch.tensor(prediction).long(), torch.tensor(truth).long()
        expected = 100 * function(*pair, classes, average=None, ignore_index=255)
        assert list(result[key].values()) == pytest.approx(expected.tolist(), abs=1e-3)


def test_concentration_error_is_per_column_over_labelled_pixels():
    truth = np.array([[1, 0, 255], [1, 255, 255]], np.uint8)
    prediction = np.array([[0, 2, 1], [1, 1, 1]], np.uint8)
    errors = concentration_errors(truth, prediction, {"anchor": [1], "ice": [1, 2]})
    assert errors == {"anchor": (50 + 0) / 2, "ice": (50 + 100) / 2}
