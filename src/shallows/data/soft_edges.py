"""Masks whose edges were blurred by resizing or JPEG, made hard again where that is unambiguous."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

LEAST_SEPARATION = 48
"""Between two classes' levels. Closer ones, such as plain ids, blur into each other."""
TOLERANCE = 0.2
"""As a share of the separation: a pixel this near a class's colour is of that class."""
WIDEST_EDGE_PX = 7


def hardened(rgb: NDArray[np.uint8], colours: NDArray[Any]) -> NDArray[Any] | None:
    """Each pixel's place in ``colours``; None if the mask holds something that is no edge.

    An edge pixel chooses among the classes that meet there. By nearest level alone, every edge
    between 0 and 255 would gain a rim of 128.
    """
    gaps = np.abs(colours[:, None] - colours).max(axis=2)
    separation = gaps[gaps > 0].min()
    if separation < LEAST_SEPARATION:
        return None
    bands = np.moveaxis(rgb, 2, 0).astype(np.int16, order="C")
    distances = np.array(
        [np.abs(bands - colour[:, None, None]).max(axis=0) for colour in colours.astype(np.int16)]
    )
    near = (distances <= TOLERANCE * separation).view(np.uint8)
    meeting = np.array(
        [cv2.dilate(cv2.erode(plane, _square(3)), _square(WIDEST_EDGE_PX + 2)) for plane in near]
    )
    between, stray = meeting.sum(axis=0, dtype=np.uint8) >= 2, ~near.any(axis=0)
    if stray.any():
        levels = np.unique(rgb[stray][:100_000], axis=0)
        is_patch = cv2.erode(stray.view(np.uint8), _square(WIDEST_EDGE_PX)).any()
        if is_patch or len(levels) < 2 or between[stray].mean() < 0.5:
            return None
    else:
        # With no edge pixels it is noise, about several classes, or levels that are a little off.
        # Several levels about one class alone are something else, such as plain ids.
        variety = [len(np.unique(far[own > 0])) for far, own in zip(distances, near, strict=True)]
        return None if sum(count > 1 for count in variety) == 1 else distances.argmin(axis=0)
    distances[between & (meeting == 0)] = 255
    return distances.argmin(axis=0)


def _square(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)
