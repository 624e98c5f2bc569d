"""The stages that a document goes through. Queues, worker roles and `keyx status` all follow from this table."""

from dataclasses import dataclass

from keyx.results import Mode


@dataclass(frozen=True, slots=True)
class Stage:
    name: str  # Also its worker role.
    mode: Mode
    # A deposit waits for the batch in hand, so a batch takes a fraction of a second.
    max_documents: int = 250
    max_chars: int = 500_000
    processes: int | None = None  # None: as many as `--concurrency`.
    then: str | None = None  # Where a document goes next in `full` mode, if its language has a tagger.

    @property
    def queue(self) -> str:
        return f"keyx.{self.name}"


FIRST = Stage("cpu", mode="fast")
STAGES = {stage.name: stage for stage in [FIRST]}
