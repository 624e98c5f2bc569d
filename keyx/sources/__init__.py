"""Documents from files, folders, standard input and uploads."""

from keyx.sources.files import read_documents, read_upload
from keyx.sources.options import ReadOptions
from keyx.sources.source import Refusal

__all__ = ["ReadOptions", "Refusal", "read_documents", "read_upload"]
