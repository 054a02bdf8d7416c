"""Files that are whole or absent, and the version that every stored format carries."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shallows.errors import ShallowsError

FORMAT = 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}-{digest(path.name)}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}, indent=1, allow_nan=False) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    return parse_record(path.read_bytes(), path)


def parse_record(text: str | bytes, origin: Path) -> dict[str, Any]:
    try:
        return versioned(json.loads(text), origin)
    except ValueError as error:
        raise ShallowsError(f"{origin} is damaged: {error}") from error


def versioned(record: Any, origin: Path) -> dict[str, Any]:
    """``record``, if this release can read its format."""
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise ShallowsError(f"{origin} was not written by Shallows")
    if record["format"] > FORMAT:
        raise ShallowsError(f"{origin} has format {record['format']}; upgrade Shallows to open it")
    return record


def digest(content: Any) -> str:
    """A short stable name for bytes or for plain values. The order of keys counts."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return hashlib.sha256(data).hexdigest()[:12]


def safe_name(text: str) -> str:
    """``text`` as one part of a path, on any file system."""
    return re.sub(r"[^\w=,.+-]", "_", text)
