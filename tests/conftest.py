import os
import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def _own_settings(tmp_path_factory):
    """No test may reach the database, broker or data of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.upper().startswith(("KEYX_", "CELERY_"))]:
            patch.delenv(name)
        patch.setenv("KEYX_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _interruptible():
    """A shell starts a background job with Ctrl-C ignored, and the processes under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
