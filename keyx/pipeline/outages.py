"""Waiting for the database to come back."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from keyx.errors import Unavailable

T = TypeVar("T")
_RETRY_SECONDS = 0.5
_TRIES_PER_LOG_LINE = 60

log = logging.getLogger(__name__)


def patiently(action: Callable[[], T]) -> T:
    """Repeat an idempotent action until the database takes it."""
    tries = 0
    while True:
        try:
            return action()
        except Unavailable as error:
            if tries % _TRIES_PER_LOG_LINE == 0:
                log.warning("%s; waiting for it", error)
        tries += 1
        time.sleep(_RETRY_SECONDS)
