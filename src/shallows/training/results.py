"""A finished run, read back. Importing this does not import PyTorch."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from shallows.run_folder import RunFolder
from shallows.storage import read_record


@dataclass(frozen=True)
class Result:
    run: RunFolder
    metrics: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Result":
        run = RunFolder(path)
        return cls(run, read_record(run.metrics))

    @cached_property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self.run.history)

    @cached_property
    def evaluations(self) -> dict[tuple[str, str], dict[str, Any]]:
        """Scores by split and condition."""
        records = (read_record(path) for path in sorted(self.run.evaluations.glob("[!.]*.json")))
        return {(record["split"], record["condition"]): record for record in records}

    @property
    def classes(self) -> list[str]:
        return list(self.metrics["val"]["iou"])
