"""The output folder, which never mixes or silently replaces the results of another job."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from shallows.errors import ShallowsError
from shallows.storage import read_record, write_record
from shallows.survey.sources import MANIFEST


@dataclass(frozen=True)
class Output:
    path: Path

    @property
    def table(self) -> Path:
        return self.path / "frames.csv"

    def mask(self, stem: str) -> Path:
        return self.path / "masks" / f"{stem}.png"

    def overlay(self, stem: str) -> Path:
        return self.path / "overlays" / f"{stem}.jpg"

    def claim(self, inputs: list[Path], method: dict[str, Any], overwrite: bool) -> list[str]:
        """The stem of each input's files.

        The same ``method`` may run again on the same inputs, or on more; they keep their stems.
        """
        if self.path.is_file():
            raise ShallowsError(f"--out {self.path} is a file; name a folder")
        manifest = self.path / MANIFEST
        earlier = read_record(manifest) if manifest.exists() else {"method": method, "stems": {}}
        known = {source: Path(stem).name for source, stem in earlier["stems"].items()}
        sources = {str(path.absolute()): path.stem for path in inputs}
        if not overwrite and earlier["method"] != method:
            raise self._taken("another model or other options")
        if not overwrite and not known.keys() <= sources.keys():
            raise self._taken("other inputs")
        stems = _distinct(sources, {} if overwrite else known)
        own = self._files(known.values()) if manifest.exists() else set()
        if foreign := [path for path in self._files(stems.values()) - own if path.exists()]:
            raise ShallowsError(
                f"{min(foreign)} is not from an earlier predict; choose another --out"
            )
        if not {path.resolve() for path in own}.isdisjoint(path.resolve() for path in inputs):
            raise ShallowsError(f"the inputs are results in {self.path}; choose another --out")
        for path in own if overwrite else ():
            path.unlink(missing_ok=True)
        write_record(manifest, {"method": method, "stems": stems})
        return [stems[source] for source in sources]

    def _files(self, stems: Iterable[str]) -> set[Path]:
        return {self.table, *(place(stem) for stem in stems for place in (self.mask, self.overlay))}

    def _taken(self, origin: str) -> ShallowsError:
        return ShallowsError(
            f"{self.path} holds results from {origin}; choose another --out, or add --overwrite"
        )


def _distinct(wanted: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """The second ``a`` becomes ``a-2``. Letter case is no difference on some file systems."""
    stems = dict(given)
    taken = {stem.casefold() for stem in given.values()}
    reserved = taken | {stem.casefold() for stem in wanted.values()}
    numbers: dict[str, Iterator[int]] = {}
    for source, stem in wanted.items():
        if source not in stems:
            numbered = (f"{stem}-{n}" for n in numbers.setdefault(stem.casefold(), count(2)))
            free = (name for name in numbered if name.casefold() not in reserved)
            stems[source] = next(free) if stem.casefold() in taken else stem
            taken.add(stems[source].casefold())
    return stems
