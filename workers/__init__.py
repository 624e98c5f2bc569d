"""The Celery side of keyx. `keyx.workers.app` is the application."""

from keyx.workers.app import app

__all__ = ["app"]
