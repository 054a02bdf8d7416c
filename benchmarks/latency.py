"""Skiff beside its two peers: 320x320, ONNX Runtime, f32, two threads.

    python benchmarks/latency.py

All are timed through ``model.segment``, from pixels to mask. The peers are also timed bare: at a
fixed size, from floats to logits and nothing else.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peers import race, settings_of

import shallows
from shallows.export.onnx_file import to_onnx
from shallows.models.checkpoint import Trained
from shallows.runtime.on_onnx import open_onnx
from shallows.timing import noise_image
from shallows.training.start import untrained

THREADS = 2
IMAGE = noise_image((320, 320), 3)
PEERS = ("lraspp", "smp")


def bare(trained: Trained) -> Callable[[], object]:
    import onnxruntime

    batch = np.ascontiguousarray(IMAGE.transpose(2, 0, 1)[None], np.float32) / 128 - 1
    network = trained.segmenter.network.eval().to(memory_format=torch.contiguous_format)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, (torch.from_numpy(batch),), input_names=["x"], verbose=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    return partial(session.run, None, {"x": batch})


def measure() -> dict[str, float]:
    shipped = shallows.load("river-ice", THREADS)
    calls = {
        "skiff": partial(shipped.segment, IMAGE, 1.0),
        "skiff, with the frame check": partial(shipped.predict, IMAGE, 1.0),
        "skiff, choosing the scale": partial(shipped.segment, IMAGE),
    }
    for model in PEERS:
        trained = untrained(settings_of(f"model={model}"), 3, download=False)
        # Untouched batch norm lets activations shrink to denormal numbers, which are slow.
        for _ in range(20):
            trained.segmenter.train()(torch.from_numpy(IMAGE[None, :64, :64]))
        calls[model] = partial(
            open_onnx(to_onnx(trained), Path(model), THREADS).segment, IMAGE, 1.0
        )
        calls[f"{model}, bare"] = bare(trained)
    return race(calls)


if __name__ == "__main__":
    times = measure()
    for name, ms in times.items():
        print(f"{name:<30}{ms:8.2f} ms {ms / times['skiff']:7.1f}x skiff's")
