"""Masks and overlays as files."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from shallows.arrays import Mask, Pixels
from shallows.legend import IGNORE, Colour
from shallows.media.images import with_channels
from shallows.storage import replacing

OVERLAY_OPACITY = 0.45


def palette(colours: Sequence[Colour]) -> Pixels:
    """``(256, 3)``; ids without a class are mid-grey."""
    table = np.full((256, 3), 128, np.uint8)
    table[: len(colours)] = colours
    return table


def as_rgb(pixels: Pixels) -> Pixels:
    return with_channels(pixels[..., :3], 3)


def overlay(pixels: Pixels, mask: Mask, colours: Sequence[Colour]) -> Pixels:
    paint = cv2.applyColorMap(mask, palette(colours)[:, None])
    return np.asarray(
        cv2.addWeighted(as_rgb(pixels), 1 - OVERLAY_OPACITY, paint, OVERLAY_OPACITY, 0)
    )


def write_mask(path: Path, mask: Mask, colours: Sequence[Colour]) -> None:
    """A palette PNG whose indices are class ids; ignored pixels are transparent."""
    image = Image.fromarray(mask)
    image.putpalette(palette(colours).tobytes())
    clear = {"transparency": IGNORE} if mask.max() == IGNORE else {}
    with replacing(path) as scratch:
        image.save(scratch, "PNG", compress_level=1, **clear)


def write_image(path: Path, pixels: Pixels) -> None:
    """In the format of the path's suffix."""
    with replacing(path) as scratch:
        Image.fromarray(as_rgb(pixels)).save(scratch, quality=88)
