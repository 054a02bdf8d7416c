"""A labelled folder: ``images/`` and ``masks/`` paired by stem, and optionally ``split.csv``."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from shallows.data.masks import read_mask
from shallows.data.samples import Entry, Sample
from shallows.data.spec import DataSpec
from shallows.data.split_file import read_split_file
from shallows.errors import ShallowsError, some_of
from shallows.legend import IGNORE, Legend
from shallows.media.images import list_images, read_header, read_image
from shallows.progress import say
from shallows.storage import digest


def labelled_folder(spec: DataSpec) -> list[Entry]:
    return list_folder(existing_root(spec.root), spec.legend)


def existing_root(root: Path | None) -> Path:
    if root is None:
        raise ShallowsError("say where the data is, with data.root=DIR")
    if not root.is_dir():
        raise ShallowsError(f"there is no folder {root}")
    return root


def list_folder(root: Path, legend: Legend) -> list[Entry]:
    images, masks = (by_stem(root / name) for name in ("images", "masks"))
    if unlabelled := [path.name for stem, path in images.items() if stem not in masks]:
        raise ShallowsError(
            f"no mask in {root / 'masks'} for {some_of(unlabelled)}; add it or remove the image"
        )
    entries = [pair_entry(stem, path, masks[stem], legend) for stem, path in images.items()]
    if turned := [
        e.name for e in entries if e.header.turned and not read_header(masks[e.name]).turned
    ]:
        say(
            f"EXIF turns {some_of(turned)}: their masks must match the pictures as a viewer shows them."
        )
    if not (root / "split.csv").exists():
        return entries
    rows = read_split_file(root / "split.csv", list(images))
    return [
        replace(e, split=rows[e.name].split, group=rows[e.name].group or e.group) for e in entries
    ]


def by_stem(folder: Path) -> dict[str, Path]:
    """The images below ``folder``, by their path in it less the suffix."""
    if not folder.is_dir():
        raise ShallowsError(
            f"there is no folder {folder}; a labelled folder holds images/ and masks/"
        )
    found: dict[str, Path] = {}
    for path in list_images(folder):
        stem = path.relative_to(folder).with_suffix("").as_posix()
        if found.setdefault(stem, path) != path:
            raise ShallowsError(f"{found[stem]} and {path.name} share a stem; rename or remove one")
    if not found:
        raise ShallowsError(f"there are no images in {folder}")
    return found


def pair_entry(name: str, image: Path, mask: Path, legend: Legend) -> Entry:
    """Copies of one image form a group, so a drawn split never parts them."""
    image_digest, mask_digest = (digest(path.read_bytes()) for path in (image, mask))
    read = partial(_read_pair, name, image, mask, legend)
    return Entry(name, None, image_digest, image_digest, mask_digest, read_header(image), read)


def _read_pair(name: str, image: Path, mask: Path, legend: Legend, channels: int) -> Sample:
    picture, ids = read_image(image, channels), read_mask(mask, legend)
    if ids.shape != picture.pixels.shape[:2]:
        raise ShallowsError(
            f"{mask} is {_size(ids.shape)} but its image is {_size(picture.pixels.shape[:2])};"
            " save both at one size"
        )
    if picture.transparent is not None:
        ids = np.where(picture.transparent, np.uint8(IGNORE), ids)
    return Sample(name, picture.pixels, ids)


def _size(shape: Iterable[int]) -> str:
    height, width = shape
    return f"{width}x{height}"
