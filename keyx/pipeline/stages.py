"""The stages that a document goes through. Queues, worker roles and `keyx status` all follow from this table."""

from collections.abc import Container
from dataclasses import dataclass

from keyx.documents import MAX_TEXT_CHARS
from keyx.results import Mode


@dataclass(frozen=True, slots=True)
class Role:
    name: str

    @property
    def queue(self) -> str:
        return f"keyx.{self.name}"


@dataclass(frozen=True, slots=True)
class Chore(Role):
    """Long work that is no one document's. It runs in a process of its own, one run at a time."""

    module: str  # Whose `work(assignment)` does it


@dataclass(frozen=True, slots=True)
class Stage(Role):
    mode: Mode
    # A deposit waits for the batch in hand, so a batch takes a fraction of a second.
    max_documents: int = 250
    max_chars: int = 500_000
    lease_chars: int = MAX_TEXT_CHARS  # A longer document gets a longer lease, in proportion.
    then: str | None = None  # Where a document goes next in `full` mode, if its language has a tagger.

    @property
    def tags(self) -> bool:
        """Whether it runs the tagger, and so may use a GPU."""
        return self.mode == "full"


FIRST = Stage("cpu", mode="fast", then="gpu")
STAGES = {stage.name: stage for stage in [FIRST, Stage("gpu", mode="full", max_chars=250_000, lease_chars=2_000_000)]}

TRAIN, HARVEST = Chore("train", "keyx.pipeline.refitting"), Chore("harvest", "keyx.pipeline.harvest")
CHORES = {chore.name: chore for chore in (TRAIN, HARVEST)}
QUEUED_ROLES: dict[str, Role] = {**STAGES, **CHORES}
BEAT = "beat"  # Asks for chores on their schedules.

# The role that comes before the stages where there is a broker, and its queues in order of priority.
INTAKE = "intake"
INGEST, BACKFILL = "keyx.ingest", "keyx.backfill"
INTAKE_QUEUES = [INGEST, BACKFILL]


def needed_stages(mode: Mode, occupied: Container[str]) -> list[Stage]:
    """Fast mode needs no tagger, except to finish the documents that full mode left in its stage."""
    return [stage for stage in STAGES.values() if mode == "full" or not stage.tags or stage.name in occupied]
