"""On PYTHONPATH, this makes the real extractor misbehave for documents whose title asks it to."""

import faulthandler
import os
import signal
import time
from pathlib import Path

from keyx.pipeline import serving

load_real = serving.load_extractor


class Faulty:
    def __init__(self, *arguments):
        self.real = load_real(*arguments)
        self.models = self.real.models

    def devices(self):
        return {language: os.environ.get("FAULTS_DEVICE", real) for language, real in self.real.devices().items()}

    def extract(self, documents, top):
        for document in documents:
            title = document.title.removesuffix(f" IN {self.real.mode.upper()}")  # Such a one spares the other stage.
            if title == "RAISE":
                raise ValueError("bad \0 byte\nsecond line")
            if title == "CRASH":
                os.kill(os.getpid(), signal.SIGKILL)
            if title == "FREEZE":  # As native code would: deaf to the soft limit.
                signal.signal(signal.SIGALRM, signal.SIG_IGN)
            if title in ("HANG", "FREEZE"):
                time.sleep(600)
            if title == "GATE":  # Says which process has it, and waits until the test opens the gate.
                signal.setitimer(signal.ITIMER_REAL, 0)  # However slow the test is.
                faulthandler.cancel_dump_traceback_later()
                gate = Path(document.id)
                gate.with_suffix(".new").write_text(str(os.getpid()))
                gate.with_suffix(".new").rename(gate.with_suffix(".pid"))
                while not gate.exists():
                    time.sleep(0.02)
        return self.real.extract(documents, top)


serving.load_extractor = Faulty
