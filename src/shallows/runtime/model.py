"""The one predictor: an image of any size to a mask of that size."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shallows.arrays import Floats, Mask, Pixels
from shallows.card import Card
from shallows.errors import ShallowsError
from shallows.media.images import MAX_PIXELS, to_8_bits, with_channels
from shallows.media.resizing import Shape, resize_image, scaled
from shallows.runtime.smoothing import smoothed
from shallows.runtime.tiling import run_tiled

Backend = Callable[[Pixels], Sequence[NDArray[Any]]]
"""``(N, H, W, C)`` pixels to ``(N, H, W)`` class ids and ``(N, classes, h, w)`` logits."""


class Model:
    """A network with its card. ``segment`` may be called from several threads at once."""

    def __init__(self, backend: Backend, card: Card) -> None:
        self.backend = backend
        self.card = card

    @property
    def classes(self) -> list[str]:
        """Names, in id order."""
        return self.card.legend.names

    def segment(self, rgb: NDArray[Any], scale: float | None = None, smooth: str = "none") -> Mask:
        """``(H, W, 3)`` or grey ``(H, W)`` pixels to ``(H, W)`` class ids.

        The network sees the image resized by ``scale`` (default: as in training). ``smooth`` is
        ``none``, ``gaussian`` or ``edge``.
        """
        image = self._checked(rgb)
        seen = resize_image(image, self._working_shape(image, scale))
        stride = self.card.output_stride
        mask, logits = run_tiled(self.backend, seen, stride)
        if seen is image and smooth == "none":
            return mask
        height, width = mask.shape
        planes = [_resized(p, scaled(p.shape, stride))[:height, :width] for p in logits]
        shape = (image.shape[0], image.shape[1])
        return _argmax(_resized(plane, shape) for plane in smoothed(planes, seen, smooth))

    def _checked(self, rgb: NDArray[Any]) -> Pixels:
        pixels = np.asarray(rgb)
        if pixels.ndim not in (2, 3) or not pixels.size:
            raise ShallowsError(f"segment takes one (H, W, C) image, not the shape {pixels.shape}")
        return with_channels(to_8_bits(np.atleast_3d(pixels)), self.card.channels)

    def _working_shape(self, image: Pixels, scale: float | None) -> Shape:
        scale = self.card.scale if scale is None else scale
        if not 0 < scale <= (MAX_PIXELS / (image.shape[0] * image.shape[1])) ** 0.5:
            raise ShallowsError(
                f"the scale must be above 0 and give under {MAX_PIXELS // 10**6} megapixels, not {scale}"
            )
        return scaled(image.shape, scale)


def _resized(plane: Floats, shape: Shape) -> Floats:
    return plane if plane.shape == shape else np.asarray(cv2.resize(plane, shape[::-1]))


def _argmax(planes: Iterator[Floats]) -> Mask:
    """One plane at a time: less memory than ``np.argmax``, and several times as fast."""
    best = np.array(next(planes))
    mask = np.zeros(best.shape, np.uint8)
    for index, plane in enumerate(planes, start=1):
        np.maximum(mask, (plane > best).view(np.uint8) * np.uint8(index), out=mask)
        np.maximum(best, plane, out=best)
    return mask
