"""A labelled frame, and a dataset's promise of one."""

from collections.abc import Callable
from dataclasses import dataclass

from shallows.arrays import Mask, Pixels
from shallows.media.images import Header
from shallows.media.resizing import resize_image, resize_mask, scaled

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Sample:
    name: str
    image: Pixels
    mask: Mask

    def rescaled(self, scale: float) -> "Sample":
        shape = scaled(self.mask.shape, scale)
        return Sample(self.name, resize_image(self.image, shape), resize_mask(self.mask, shape))


@dataclass(frozen=True)
class Entry:
    """A frame that has not been decoded yet. Frames of one ``group`` stay in one split."""

    name: str
    split: str | None
    group: str
    image_digest: str
    mask_digest: str
    header: Header
    read: Callable[[int], Sample]
    """Takes the number of channels wanted."""
