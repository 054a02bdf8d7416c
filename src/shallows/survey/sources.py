"""The user's inputs as a list of stills, each with an output name of its own."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from shallows.errors import ShallowsError
from shallows.media.images import list_images

MANIFEST = "survey.json"


@dataclass(frozen=True)
class Still:
    path: Path
    frame: int
    """Its place in its folder; 0 for a file named on its own."""
    stem: str


def find_stills(inputs: list[Path]) -> list[Still]:
    found: dict[Path, tuple[Path, int]] = {}
    for given in inputs:
        for frame, path in enumerate(_images_of(given)):
            found.setdefault(path.absolute(), (path, frame))
    stems = _distinct([path.stem for path, _ in found.values()])
    return [Still(*place, stem) for place, stem in zip(found.values(), stems, strict=True)]


def _images_of(given: Path) -> list[Path]:
    """Below a folder, the masks of labelled folders and earlier results are not inputs."""
    if given.is_file():
        return [given]
    if not given.is_dir():
        raise ShallowsError(f"there is no file or folder {given}")
    drawn = {m.with_name(name) for m in given.rglob(MANIFEST) for name in ("masks", "overlays")}
    drawn |= {masks for masks in given.rglob("masks") if masks.with_name("images").is_dir()}
    images = [path for path in list_images(given) if drawn.isdisjoint(path.parents)]
    if not images:
        raise ShallowsError(f"there are no JPEG, PNG, TIFF, BMP or WebP images in {given}")
    return images


def _distinct(stems: list[str]) -> list[str]:
    """The second ``a`` becomes ``a-2``. Letter case is no difference on some file systems."""
    reserved = {stem.casefold() for stem in stems}
    numbers: dict[str, count[int]] = {}
    names = []
    for stem in stems:
        name, key = stem, stem.casefold()
        if key in numbers:
            name = next(n for i in numbers[key] if (n := f"{stem}-{i}").casefold() not in reserved)
        numbers.setdefault(key, count(2))
        names.append(name)
    return names
