"""Keyphrases for digital repositories."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyx.client import Client
    from keyx.errors import KeyxError
    from keyx.extractor import Extractor

__all__ = ["Client", "Extractor", "KeyxError"]

_MODULES = {"Client": "keyx.client", "Extractor": "keyx.extractor", "KeyxError": "keyx.errors"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that reading a result loads no model code and extracting loads no database code.
    if name not in _MODULES:
        raise AttributeError(f"module 'keyx' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
