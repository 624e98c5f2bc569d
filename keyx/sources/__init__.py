"""Documents from files, folders and standard input."""

from keyx.sources.files import read_documents
from keyx.sources.source import Refusal

__all__ = ["Refusal", "read_documents"]
