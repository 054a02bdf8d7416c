"""Templates to pages that need no other file. All text is escaped."""

import base64
import mimetypes
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shallows import __version__


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def embedded(path: Path) -> str:
    return data_uri(path.read_bytes(), mimetypes.types_map[path.suffix])


def score(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.1f}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("shallows.pages", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"score": score, "embedded": embedded, "thousands": "{:,}".format}
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(version=__version__, **values)
