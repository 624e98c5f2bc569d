"""What keyx says about a document."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Device = Literal["auto", "cpu", "cuda"]
Mode = Literal["fast", "full"]
State = Literal["queued", "scored", "done", "skipped", "failed"]
Top = int | Literal["auto"]


class Keyphrase(NamedTuple):
    phrase: str
    score: float
    # All three are None for a label of similar records that is not in the text.
    field: Literal["title", "text"] | None = None
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    state: State
    reason: str | None = None
    language: str | None = None
    model: str | None = None
    keyphrases: list[Keyphrase] = field(default_factory=list)
    declared: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """The result as JSON would hold it."""
        return {
            "id": self.id,
            "state": self.state,
            "reason": self.reason,
            "language": self.language,
            "model": self.model,
            "keyphrases": [keyphrase._asdict() for keyphrase in self.keyphrases],
            "declared": self.declared,
        }
