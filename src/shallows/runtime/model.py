"""The one predictor: an image of any size to a mask of that size."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from shallows.arrays import Floats, Mask, Pixels
from shallows.card import Card
from shallows.errors import ShallowsError
from shallows.media.images import MAX_PIXELS, to_8_bits, with_channels
from shallows.media.resizing import Shape, resize_image, scaled
from shallows.runtime.scaling import choose_scale
from shallows.runtime.smoothing import smoothed
from shallows.runtime.tiling import run_tiled

Backend = Callable[[Pixels], Sequence[NDArray[Any]]]
"""``(N, H, W, C)`` pixels to ``(N, H, W)`` class ids and ``(N, classes, h, w)`` logits."""
Scale = float | Literal["auto"] | None
"""A factor; ``auto`` to choose one from the picture; None for the model's default."""


class Prediction(NamedTuple):
    mask: Mask
    scale: float
    status: str
    """``ok``, or why not to measure: a key of ``shallows.familiarity.REASONS``."""


class Model:
    """A network with its card. It may be called from several threads at once."""

    def __init__(self, backend: Backend, card: Card) -> None:
        self.backend = backend
        self.card = card

    @property
    def classes(self) -> list[str]:
        """Names, in id order."""
        return self.card.legend.names

    def segment(self, rgb: NDArray[Any], scale: Scale = None, smooth: str = "none") -> Mask:
        """``(H, W, 3)`` or grey ``(H, W)`` pixels to ``(H, W)`` class ids.

        The network sees the image resized by ``scale``. ``smooth`` is ``none``, ``gaussian`` or
        ``edge``. Any picture gets a mask; ``predict`` also says whether to trust it.
        """
        image = self._checked(rgb)
        return self._mask(image, _resized_by(image, self.scale_for([image], scale)), smooth)

    def predict(self, rgb: NDArray[Any], scale: Scale = None, smooth: str = "none") -> Prediction:
        """``segment``, with the scale that was taken and whether the picture is a familiar one."""
        image = self._checked(rgb)
        factor = self.scale_for([image], scale)
        seen = _resized_by(image, factor)
        status = self.card.familiar.status(seen) if self.card.familiar else "ok"
        return Prediction(self._mask(image, seen, smooth), factor, status)

    def chooses_scale(self, scale: Scale) -> bool:
        return scale == "auto" or (scale is None and self.card.auto_scale)

    def scale_for(self, frames: Sequence[NDArray[Any]], scale: Scale = None) -> float:
        """The factor to hold through a recording, given a few of its frames, all of one size."""
        if self.chooses_scale(scale):
            images = [self._checked(frame) for frame in frames]
            return choose_scale(lambda image: self.segment(image, 1.0), images, len(self.classes))
        if isinstance(scale, str) or not (scale is None or 0 < scale < np.inf):
            raise ShallowsError(f"the scale is a number above 0, or auto; not {scale}")
        return scale or self.card.scale

    def _checked(self, rgb: NDArray[Any]) -> Pixels:
        pixels = np.asarray(rgb)
        if pixels.ndim not in (2, 3) or not pixels.size:
            raise ShallowsError(f"segment takes one (H, W, C) image, not the shape {pixels.shape}")
        return with_channels(to_8_bits(np.atleast_3d(pixels)), self.card.channels)

    def _mask(self, image: Pixels, seen: Pixels, smooth: str) -> Mask:
        """At the size of ``image``. Enlarging the logits, not the ids, keeps outlines smooth."""
        stride = self.card.output_stride
        mask, logits = run_tiled(self.backend, seen, stride)
        if seen is image and smooth == "none":
            return mask
        height, width = mask.shape
        planes = [_resized(p, scaled(p.shape, stride))[:height, :width] for p in logits]
        shape = scaled(image.shape, 1)
        return _argmax(_resized(plane, shape) for plane in smoothed(planes, seen, smooth))


def _resized_by(image: Pixels, scale: float) -> Pixels:
    height, width = scaled(image.shape, scale)
    if height * width > MAX_PIXELS:
        raise ShallowsError(f"a scale of {scale} gives over {MAX_PIXELS // 10**6} megapixels")
    return resize_image(image, (height, width))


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
