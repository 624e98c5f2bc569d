"""Faults that a user can act on. Each message is one line that names the cause."""


class KeyxError(Exception):
    """The base of every error that keyx raises on purpose."""


class InvalidDocument(KeyxError, ValueError):
    """A record is malformed, or past a stated limit."""


class InvalidLabel(KeyxError, ValueError):
    """A decision or a blocked phrase is malformed, or past a stated limit."""


class NotFound(KeyxError, LookupError):
    """No document, decision or model has that id or name."""


class InvalidOption(KeyxError, ValueError):
    """An argument or a setting has a value that keyx cannot use."""


class InvalidModel(KeyxError):
    """A model bundle is missing, damaged, or of another format."""


class TrainingError(KeyxError):
    """No model can be trained from what was given."""


class Unavailable(KeyxError):
    """The database or the broker cannot be reached or used."""
