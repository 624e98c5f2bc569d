"""Finding where the tagger will run. Another process looks, since CUDA does not survive a fork of this one."""

import os
import subprocess
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from keyx.errors import InvalidOption, KeyxError
from keyx.pipeline.stages import Stage
from keyx.results import Device
from keyx.settings import Settings, load_settings

if TYPE_CHECKING:
    from keyx.extractor import Extractor


def settle_device(settings: Settings, stages: Iterable[Stage]) -> Settings:
    """The settings for these stages' workers: their device is `cpu` unless a tagger really runs on a GPU."""
    if settings.device != "cpu" and any(stage.tags for stage in stages) and _ask_a_process(settings) == "cuda":
        return settings
    return settings.model_copy(update={"device": "cpu"})


def on_gpu(stage: Stage, settled: Settings) -> bool:
    """Such a stage gets one process: each would take its own share of the GPU's memory."""
    return stage.tags and settled.device != "cpu"


def real_device(extractor: "Extractor", asked: Device) -> str:
    """Loads the taggers, and refuses where CUDA was asked for and is not in use."""
    devices = set(extractor.devices().values())
    if asked == "cuda" and not devices:
        raise InvalidOption("CUDA was asked for, but the model has no tagger to run on it")
    return "cuda" if "cuda" in devices else "cpu"


def _ask_a_process(settings: Settings) -> str:
    environment = {**os.environ, **settings.as_environment()}
    command = [sys.executable, "-P", "-m", __name__]
    run = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if run.returncode:
        cause = run.stderr.strip().rpartition("\n")[2]
        raise KeyxError(cause or f"loading the tagger ended its process with status {run.returncode}")
    return run.stdout.strip().rpartition("\n")[2]


def _look(settings: Settings) -> str:
    from keyx.tagger.session import has_cuda

    if settings.device == "auto" and not has_cuda():
        return "cpu"  # Without the seconds that loading the models takes.
    from keyx.extractor import Extractor

    return real_device(Extractor.load(settings.model, "full", settings.device), settings.device)


if __name__ == "__main__":
    try:
        print(_look(load_settings()))
    except KeyxError as error:
        sys.exit(str(error))
