"""Runs an exported tagger with ONNX Runtime, on the device that it says it is on."""

import contextlib
import ctypes
import os
import sys
from functools import cache

import numpy as np

from keyx.arrays import Array, ranges
from keyx.errors import InvalidOption
from keyx.results import Device
from keyx.tagger.recipe import TaggerRecipe
from keyx.tagger.windows import Windows

# ONNX Runtime would report its use to its makers, and reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

_CUDA = "CUDAExecutionProvider"
# How lengths are rounded up, and the most tokens in a batch. A CPU wants its cache and a GPU wants work.
_BATCHING = {"cpu": (16, 2048), "cuda": (64, 131_072)}
_OUT_OF_MEMORY = ("failed to allocate", "out of memory", "alloc_failed", "bad_alloc", "smaller than requested bytes")


class Session:
    """Make one after a fork: an inherited session hangs when it is destroyed."""

    def __init__(self, graph: bytes, device: Device, recipe: TaggerRecipe) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        options.log_severity_level = 4  # Faults come as exceptions.
        # TF32 would move scores in their third decimal.
        cuda = [(_CUDA, {"use_tf32": 0})] if device != "cpu" and has_cuda() else []
        with contextlib.redirect_stdout(sys.stderr) if cuda else contextlib.nullcontext():  # It prints its fallbacks.
            self.runtime = onnxruntime.InferenceSession(graph, options, providers=[*cuda, "CPUExecutionProvider"])
        self.runtime.disable_fallback()
        # The GPU build lists CUDA as available, and runs on the CPU, even where CUDA cannot start.
        self.device = "cuda" if self.runtime.get_providers()[0] == _CUDA else "cpu"
        if device == "cuda" and self.device != "cuda":
            cause = "its libraries do not load (install keyx's gpu extra)" if cuda else "there is no usable NVIDIA GPU"
            raise InvalidOption(f"CUDA was asked for, but {cause}")
        self.step, self.max_tokens = _BATCHING[self.device]
        self._inputs = [spec.name for spec in self.runtime.get_inputs()]
        self._is_encoder = recipe.is_encoder

    def read(self, windows: Windows) -> Array:
        """(tokens, outputs): the network's output for each token, from the window that answers for it."""
        outputs = np.zeros((len(windows.n_pieces), self.runtime.get_outputs()[0].shape[2]), dtype=np.float32)
        for rows in windows.batches(self.step, self.max_tokens, by_pieces=self._is_encoder):
            self._read(windows, rows, outputs)
        return outputs

    def _read(self, windows: Windows, rows: Array, outputs: Array) -> None:
        feed = windows.feed(rows, self.step)
        try:
            (batch,) = self.runtime.run(None, {name: feed[name] for name in self._inputs})
        except Exception as error:  # ONNX Runtime has no class for running out of memory.
            if len(rows) == 1 or not any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
                raise
            self.max_tokens = min(self.max_tokens, int(windows.lengths[rows].sum()) // 2)
            for half in np.array_split(rows, 2):
                self._read(windows, half, outputs)
            return
        sizes = (windows.core_stop - windows.core_start)[rows]
        places = np.arange(len(rows)) * batch.shape[1] + (windows.core_start - windows.start)[rows]
        outputs[ranges(windows.core_start[rows], sizes)] = batch.reshape(-1, batch.shape[2])[ranges(places, sizes)]


@cache
def has_cuda() -> bool:
    """Ask the driver first: without one, ONNX Runtime fills standard error before it gives up."""
    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        if ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) != 0:
            return False
    except OSError:
        return False
    with contextlib.redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()
    return True
