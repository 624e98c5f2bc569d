"""Curators' work. Ids go in the query or the body, where no proxy or browser rewrites them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, BeforeValidator, Field

from keyx.curation.decisions import Decision, parse_curator, parse_decision
from keyx.curation.review import Review, ReviewedPhrase
from keyx.documents import MAX_ID_BYTES, MAX_LABELS, language_code
from keyx.store import reviews
from keyx.store.decisions import Block
from keyx.store.reviews import Found, Progress
from keyx.web.problems import blaming
from keyx.web.schemas import Id, Strict
from keyx.web.services import Shared


def _parse_language(tag: object) -> str | None:
    code = language_code(tag) if isinstance(tag, str) and len(tag) <= 100 else None
    if tag and not code:
        raise ValueError("the language is a code such as en or es")
    return code


Curator = Annotated[str | None, BeforeValidator(parse_curator)]
Language = Annotated[str | None, BeforeValidator(_parse_language)]
Desk = Annotated[str, Field(min_length=1, max_length=100, description="Any string that tells this reviewer apart.")]


class Wish(Strict):
    desk: Desk
    skip: list[Id] = Field([], max_length=500)
    language: Language = None


class Next(BaseModel):
    id: str | None = Field(description="Null where nothing is left.")


class Made(Strict):
    action: Literal["accept", "reject", "add", "edit", "finish"]
    phrase: str | None = Field(None, description="For all but finish.")
    replacement: str | None = Field(None, description="For edit.")


class Labelling(Strict):
    id: Id
    decisions: list[Made] = Field(max_length=MAX_LABELS)
    curator: Curator = None


class Undoing(Strict):
    id: Id
    number: int | None = Field(None, description="Default: the last decision. A request that gives it can be repeated.")


class Standing(BaseModel):
    """A review without its text."""

    phrases: list[ReviewedPhrase]
    is_finished: bool
    decisions: list[Decision]


class Blocking(Strict):
    phrases: list[str] = Field(max_length=MAX_LABELS)
    curator: Curator = None


class Blocked(BaseModel):
    added: list[str] = Field(description="Those that were not blocked yet.")


router = APIRouter(tags=["Labels"])


@router.post("/v1/review/next")
def next_to_review(wish: Wish, services: Shared) -> Next:
    """The unfinished document whose review would teach the most, apart from those that other desks hold."""

    def best(limit: int) -> list[str]:
        return [found.id for found in services.client.labels.worth_reviewing(limit, wish.language)]

    return Next(id=services.desks.take_next(wish.desk, wish.skip, best))


@router.get("/v1/review")
def read_review(
    id: Annotated[Id, Query()], services: Shared, desk: Annotated[str | None, Query(max_length=100)] = None
) -> Review:
    """A document with its text, its suggestions and all that people have said about it. A desk holds it."""
    review = services.client.labels.review(id)
    if desk:
        services.desks.hold(desk, id)
    return review


@router.delete("/v1/review/hold", status_code=204)
def release_hold(desk: str, services: Shared) -> None:
    """Let other desks have the document that this one holds. Otherwise a hold lasts 30 minutes."""
    services.desks.release(desk)


@router.get("/v1/review/progress")
def read_progress(services: Shared) -> Progress:
    """How many documents are finished, and how many are left."""
    return reviews.progress(services.database)


@router.get("/v1/search")
def search(
    q: Annotated[str, Query(max_length=MAX_ID_BYTES)], services: Shared, limit: Annotated[int, Query(ge=1, le=100)] = 20
) -> list[Found]:
    """Find documents by id, by words of the title, or by a whole phrase."""
    return services.client.labels.search(q, limit)


@router.post("/v1/labels", response_model=Standing)
def record_labels(given: Labelling, services: Shared) -> Any:
    """Store decisions about one document, all or none. One that changes nothing is passed over."""
    decisions = []
    for index, made in enumerate(given.decisions):
        with blaming("phrase", "replacement", prefix=f"decisions.{index}."):
            decisions.append(parse_decision(made.action, made.phrase, made.replacement, curator=given.curator))
    with blaming("decisions"):
        services.client.labels.decide(given.id, decisions)
    return services.client.labels.review(given.id)


@router.post("/v1/labels/undo", response_model=Standing)
def undo_label(given: Undoing, services: Shared) -> Any:
    """Take back one decision."""
    services.client.labels.undo(given.id, given.number)
    return services.client.labels.review(given.id)


@router.get("/v1/blocks")
def read_blocks(services: Shared) -> list[Block]:
    """The phrases that no document gets."""
    return services.client.labels.blocked()


@router.post("/v1/blocks", status_code=202)
def block_phrases(given: Blocking, services: Shared) -> Blocked:
    """Keep phrases off every document's list, in any case or number. Stored lists follow in the background."""
    with blaming("phrases"):
        added = services.client.labels.block(given.phrases, curator=given.curator, wait=False)
    services.settle_soon()
    return Blocked(added=added)


@router.delete("/v1/blocks", status_code=204)
def unblock_phrase(phrase: str, services: Shared) -> None:
    """Let a phrase back, if it is blocked. Stored lists follow in the background."""
    with blaming("phrase"):
        services.client.labels.unblock([phrase], wait=False)
    services.settle_soon()
