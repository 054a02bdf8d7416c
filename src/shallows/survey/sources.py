"""The user's inputs as a list of stills."""

from dataclasses import dataclass
from pathlib import Path

from shallows.errors import ShallowsError, some_of
from shallows.media.images import list_images
from shallows.progress import say

MANIFEST = "survey.json"
CAMERA_FILES_NOT_READ = {
    ".heic",
    ".heif",
    ".avif",
    ".dng",
    ".cr2",
    ".cr3",
    ".nef",
    ".arw",
    ".mp4",
    ".mov",
    ".avi",
}


@dataclass(frozen=True)
class Still:
    path: Path
    frame: int
    """Its place in its folder; 0 for a file named on its own."""


def find_stills(inputs: list[Path]) -> list[Still]:
    found: dict[Path, Still] = {}
    for given in inputs:
        for frame, path in enumerate(_images_of(given)):
            found.setdefault(path.absolute(), Still(path, frame))
    return list(found.values())


def _images_of(given: Path) -> list[Path]:
    """Below a folder, the masks of labelled folders and earlier results are not inputs."""
    if given.is_file():
        return [given]
    if not given.is_dir():
        raise ShallowsError(f"there is no file or folder {given}")
    drawn = {m.with_name(name) for m in given.rglob(MANIFEST) for name in ("masks", "overlays")}
    drawn |= {masks for masks in given.rglob("masks") if masks.with_name("images").is_dir()}
    images = [path for path in list_images(given) if drawn.isdisjoint(path.parents)]
    if others := [
        p.name for p in given.rglob("[!.]*") if p.suffix.lower() in CAMERA_FILES_NOT_READ
    ]:
        say(f"Left out {some_of(sorted(others), 3)}: only JPEG, PNG, TIFF, BMP and WebP are read")
    if not images:
        raise ShallowsError(f"there are no JPEG, PNG, TIFF, BMP or WebP images in {given}")
    return images
