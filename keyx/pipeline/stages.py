"""The stages that a document goes through. Queues, worker roles and `keyx status` all follow from this table."""

from collections.abc import Container
from dataclasses import dataclass

from keyx.documents import MAX_TEXT_CHARS
from keyx.results import Mode


@dataclass(frozen=True, slots=True)
class Stage:
    name: str  # Also its worker role.
    mode: Mode
    # A deposit waits for the batch in hand, so a batch takes a fraction of a second.
    max_documents: int = 250
    max_chars: int = 500_000
    lease_chars: int = MAX_TEXT_CHARS  # A longer document gets a longer lease, in proportion.
    then: str | None = None  # Where a document goes next in `full` mode, if its language has a tagger.

    @property
    def queue(self) -> str:
        return f"keyx.{self.name}"

    @property
    def tags(self) -> bool:
        """Whether it runs the tagger, and so may use a GPU."""
        return self.mode == "full"


FIRST = Stage("cpu", mode="fast", then="gpu")
STAGES = {stage.name: stage for stage in [FIRST, Stage("gpu", mode="full", max_chars=250_000, lease_chars=2_000_000)]}

# The role that comes before the stages where there is a broker, and its queues in order of priority.
INTAKE = "intake"
INGEST, BACKFILL = "keyx.ingest", "keyx.backfill"
INTAKE_QUEUES = [INGEST, BACKFILL]


def needed_stages(mode: Mode, occupied: Container[str]) -> list[Stage]:
    """Fast mode needs no tagger, except to finish the documents that full mode left in its stage."""
    return [stage for stage in STAGES.values() if mode == "full" or not stage.tags or stage.name in occupied]
