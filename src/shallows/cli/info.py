"""``shallows info``."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from shallows.cli.options import Json


def info(
    file: Annotated[
        str, typer.Argument(help="A run folder, an exported file, river-ice, or an image.")
    ],
    as_json: Json = False,
) -> None:
    """Describe a model or an image."""
    from shallows.media.images import SUFFIXES

    facts = _image(Path(file)) if Path(file).suffix.lower() in SUFFIXES else _model(file)
    if as_json:
        print(json.dumps(facts))
        return
    for key, value in facts.items():
        text = ", ".join(map(str, value)) if isinstance(value, list) else value
        print(f"{key:<18}{f'{text:.4g}' if isinstance(text, float) else text}")


def _image(path: Path) -> dict[str, Any]:
    from shallows.media.images import read_header, read_image

    height, width, channels = read_image(path, 1 if read_header(path).grey else 3).pixels.shape
    return {"kind": "image", "frames": 1, "width": width, "height": height, "channels": channels}


def _model(name: str) -> dict[str, Any]:
    from shallows.run_folder import RunFolder
    from shallows.runtime.loading import load_model, model_file
    from shallows.storage import read_record

    path = model_file(name)
    card = load_model(path, threads=1).card
    facts = {
        "kind": "model",
        "file": str(path),
        "bytes": path.stat().st_size,
        "checks_frames": card.familiar is not None,
        "classes": card.legend.names,
        "colours": [f"#{bytes(colour).hex()}" for colour in card.legend.colours],
        **card.model_dump(
            include={
                "format",
                "model",
                "version",
                "data",
                "note",
                "channels",
                "scale",
                "auto_scale",
            }
        ),
    }
    run = RunFolder(path.parent)
    if path == run.onnx and run.metrics.exists():
        metrics = read_record(run.metrics)
        facts |= {
            key: metrics["efficiency"][key]
            for key in ("params", "trainable_params", "macs", "mult_adds")
        }
        facts |= {
            f"{split}_miou": metrics[split]["miou"] for split in ("val", "test") if metrics[split]
        }
    return facts
