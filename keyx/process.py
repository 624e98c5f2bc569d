"""What this process has to work with."""

import atexit
import gc
import os
import sys
from importlib.util import find_spec

from keyx.errors import TrainingError

# Imports and batches make many objects and few cycles; at Python's 700, collecting takes a fifth of a start.
_OBJECTS_PER_COLLECTION = 100_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_train() -> bool:
    return all(map(find_spec, ("torch", "onnx")))


def check_trainable() -> None:
    if not can_train():
        raise TrainingError("training needs torch: in keyx's source folder, run pip install '.[train]'")


def tune() -> None:
    """For the processes that keyx starts. A program that imports keyx gets none of this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's matrices here are too small to gain from more.
    gc.set_threshold(_OBJECTS_PER_COLLECTION, *gc.get_threshold()[1:])
    atexit.register(gc.freeze)  # Or the exit would search them all once more.
    sys.meta_path.insert(0, _NoTorchForSpacy())


class _NoTorchForSpacy:
    """Where torch is installed, spaCy's thinc imports it unasked: a second and 200 MB in each process that serves."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "torch" and (asking := sys.modules.get("thinc.compat")) and not hasattr(asking, "has_torch"):
            raise ModuleNotFoundError("keyx runs spaCy without torch", name=name)
