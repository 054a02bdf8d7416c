"""The output folder, which never mixes or silently replaces the results of another job."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shallows.errors import ShallowsError
from shallows.storage import read_record, write_record
from shallows.survey.sources import MANIFEST, Still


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

    def claim(self, stills: list[Still], method: dict[str, Any], overwrite: bool) -> None:
        """The same ``method`` may run again on the same inputs, or on more of them."""
        manifest = self.path / MANIFEST
        sources = {still.stem: str(still.path.resolve()) for still in stills}
        earlier = read_record(manifest) if manifest.exists() else {"method": method, "sources": {}}
        if self.path.is_file():
            raise ShallowsError(f"--out {self.path} is a file; name a folder")
        if not overwrite and earlier["method"] != method:
            raise self._taken("another model or other options")
        if not overwrite and not set(earlier["sources"].values()) <= set(sources.values()):
            raise self._taken("other inputs")
        own = self._files([Path(stem).name for stem in earlier["sources"]])
        own |= {self.table} if manifest.exists() else set()
        if foreign := [
            path for path in (self._files(list(sources)) | {self.table}) - own if path.exists()
        ]:
            raise ShallowsError(
                f"{min(foreign)} is not from an earlier predict; choose another --out"
            )
        if not {path.resolve() for path in own}.isdisjoint(map(Path, sources.values())):
            raise ShallowsError(f"the inputs are results in {self.path}; choose another --out")
        for path in own:
            path.unlink(missing_ok=True)
        write_record(manifest, {"method": method, "sources": sources})

    def _files(self, stems: list[str]) -> set[Path]:
        return {place(stem) for stem in stems for place in (self.mask, self.overlay)}

    def _taken(self, origin: str) -> ShallowsError:
        return ShallowsError(
            f"{self.path} holds results from {origin}; choose another --out, or add --overwrite"
        )
