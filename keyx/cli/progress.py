"""Waiting for the queue, with a bar where there is a terminal."""

import sys
from typing import TYPE_CHECKING

from keyx.cli.messages import tell

if TYPE_CHECKING:
    from keyx.client import Client


def wait_for_documents(client: "Client", *, bulk: bool = True) -> int:
    """Returns how many failed."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Extracting", total=None)

        def advance(left: int) -> None:
            total = max(bar.tasks[0].total or 0, left)
            bar.update(task, total=total, completed=total - left)

        failures = client.wait(bulk=bulk, progress=advance)
    if failures:
        tell(f"keyx: documents that failed: {failures:,}; `keyx status` says why")
    return failures
