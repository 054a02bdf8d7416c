"""MODEL, as the user names it, to a ``Model`` on ONNX Runtime."""

import os
import subprocess
import sys
from pathlib import Path

import onnxruntime

from shallows.card import METADATA_KEY, Card
from shallows.errors import ShallowsError
from shallows.hardware import cores
from shallows.progress import say
from shallows.run_folder import SHIPPED, RunFolder, find_run
from shallows.runtime.model import Model
from shallows.storage import parse_record

FATAL_ONLY = 4


def load(
    model: str | os.PathLike[str] = "river-ice",
    threads: int | None = None,
    runtime: str | None = None,
) -> Model:
    """Open shipped weights, a run folder or an exported file, on ``threads`` cores (default: all)."""
    path = model_file(model)
    return open_onnx(path.read_bytes(), path, threads)


def model_file(model: str | os.PathLike[str]) -> Path:
    path = Path(model).expanduser()
    if model not in SHIPPED and path.is_file():
        return path
    run = find_run(model)
    if not run.onnx.exists():
        _export(run)
    return run.onnx


def open_onnx(content: bytes, origin: Path, threads: int | None = None) -> Model:
    """From bytes, so that the file cannot point ONNX Runtime at any other file."""
    if threads is not None and threads < 1:
        raise ShallowsError(f"threads must be 1 or more, not {threads}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cores()
    options.enable_mem_pattern = False  # It would hold a second copy of the feature maps.
    options.log_severity_level = FATAL_ONLY
    try:
        session = onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=0
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ShallowsError(
            f"{origin} is not a whole ONNX model; give a run folder or its model.onnx"
        ) from error
    stored = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}")
    card = Card.parse(parse_record(stored, origin))
    return Model(lambda batch: session.run(None, {"image": batch}), card)


def _export(run: RunFolder) -> None:
    """In a process of its own, which keeps PyTorch out of this one."""
    say(f"Exporting {run.onnx} (first use of this run)")
    command = [sys.executable, "-P", "-m", "shallows.export", str(run.path.resolve())]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        last_words = done.stderr.strip().rpartition("\n")[2]
        raise ShallowsError(f"{run.path} could not be exported: {last_words}")
