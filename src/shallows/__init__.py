"""Tiny segmentation networks for river ice and sonar."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shallows.errors import ShallowsError

if TYPE_CHECKING:
    from shallows.runtime.model import Model

__all__ = ["ShallowsError", "__version__", "load"]
__version__ = "0.1.0"

# These libraries report home unless told otherwise before their first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")


def load(model: str | os.PathLike[str] = "river-ice", threads: int | None = None) -> Model:
    """Open shipped weights, a run folder or an exported file, on ``threads`` cores (default: all)."""
    from shallows.runtime.loading import load_model

    return load_model(model, threads)
