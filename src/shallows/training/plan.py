"""What a job is asked to do, and how it went."""

from dataclasses import dataclass
from pathlib import Path

from shallows.data.conditions import Condition
from shallows.training.settings import Settings


@dataclass(frozen=True)
class Job:
    """One training, scored under each of ``conditions``."""

    settings: Settings
    conditions: tuple[Condition, ...]
    label: str = ""
    """The overrides that tell it from the other jobs of its sweep."""
    sweep: str | None = None
    side_by_side: int = 1


@dataclass(frozen=True)
class Outcome:
    job: Job
    folder: Path | None = None
    trained: bool = False
    seconds: float = 0
    overhead_seconds: float = 0
    """All but training and scoring."""
    failure: str | None = None
