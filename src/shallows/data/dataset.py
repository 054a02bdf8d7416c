"""A data spec resolved to frames, each in its split."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pkgutil import resolve_name

from shallows.data.conditions import Condition, frames_under
from shallows.data.samples import Entry, Sample
from shallows.data.spec import DataSpec
from shallows.data.splits import cross_validation, drawn_split
from shallows.errors import ShallowsError
from shallows.hardware import cores
from shallows.progress import track
from shallows.storage import digest


@dataclass(frozen=True)
class Dataset:
    spec: DataSpec
    entries: list[Entry]
    digest: str
    """Of every file's content and the given split; the same for all folds."""

    @property
    def channels(self) -> int:
        return self.spec.channels or (1 if all(entry.header.grey for entry in self.entries) else 3)

    def split(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.split == name]

    def training_frames(self, split: str) -> list[Sample]:
        """A split in memory, at the network's scale, with the training share of snow."""
        condition = Condition(snow=self.spec.snow.train)
        readers = frames_under(condition, self.split(split), self.channels, self.spec.camera_scale)
        with ThreadPoolExecutor(cores()) as pool:
            frames = pool.map(lambda read: read().rescaled(self.spec.scale), readers)
            return list(track(frames, f"Reading {split}", len(readers)))

    def check(self) -> None:
        """Decode every pair, so that a bad one is named before any training."""
        channels = self.channels
        with ThreadPoolExecutor(cores()) as pool:
            names = pool.map(lambda entry: entry.read(channels).name, self.entries)
            list(track(names, "Checking the data", len(self.entries)))


def open_dataset(spec: DataSpec) -> Dataset:
    entries: list[Entry] = resolve_name(spec.source)(spec)
    content = digest([(e.name, e.split, e.group, e.image_digest, e.mask_digest) for e in entries])
    if entries[0].split is None and (spec.fold is None or spec.keep_test_out):
        entries = drawn_split(entries)
    if spec.fold is not None:
        pool = [entry for entry in entries if not (spec.keep_test_out and entry.split == "test")]
        entries = cross_validation(pool, spec.folds, spec.fold)
    dataset = Dataset(spec, entries, content)
    for split in ("train", "val"):
        if not dataset.split(split):
            raise ShallowsError(
                f"{spec.root}: split.csv puts no image in '{split}'; training needs one"
            )
    return dataset
