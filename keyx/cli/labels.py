"""`keyx labels`: curators' decisions, and the block list."""

import getpass
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import keyx
from keyx.cli.messages import tell
from keyx.cli.submissions import stored_id
from keyx.exports import printable

if TYPE_CHECKING:
    from keyx.curation.review import Review

app = typer.Typer(no_args_is_help=True, help="Record what curators decide.", rich_markup_mode=None)


def _login() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None


Id = Annotated[str, typer.Argument(metavar="ID")]
Phrases = Annotated[list[str], typer.Argument(metavar="PHRASE", help="Quote a phrase of several words.")]
Curator = Annotated[
    str | None, typer.Option(metavar="NAME", default_factory=_login, show_default=False, help="Default: your login.")
]


@app.command()
def show(document_id: Id) -> None:
    """Print a document's suggestions and labels, with who decided what and when."""
    with keyx.Client() as client:
        review = client.labels.review(stored_id(client, document_id))
    for line in _lines(review):
        typer.echo(printable(line))


@app.command()
def accept(document_id: Id, phrases: Phrases, curator: Curator) -> None:
    """Keep suggestions, whatever later models say."""
    _decide(document_id, curator, *(("accept", phrase) for phrase in phrases))


@app.command()
def reject(document_id: Id, phrases: Phrases, curator: Curator) -> None:
    """Take phrases off a document's list, whatever later models say."""
    _decide(document_id, curator, *(("reject", phrase) for phrase in phrases))


@app.command()
def add(document_id: Id, phrases: Phrases, curator: Curator) -> None:
    """Put phrases on a document's list."""
    _decide(document_id, curator, *(("add", phrase) for phrase in phrases))


@app.command()
def edit(document_id: Id, phrase: str, replacement: str, curator: Curator) -> None:
    """Reject a phrase, and add another in its place."""
    _decide(document_id, curator, ("edit", phrase, replacement))


@app.command()
def finish(document_id: Id, curator: Curator) -> None:
    """Say that the chosen phrases are all there should be, so that a refit takes the others as wrong."""
    _decide(document_id, curator, ("finish",))


@app.command()
def undo(document_id: Id) -> None:
    """Take back a document's last decision."""
    with keyx.Client() as client:
        undone = client.labels.undo(stored_id(client, document_id))
    tell(f"Undone: {undone}")


@app.command()
def block(phrases: Phrases, curator: Curator) -> None:
    """Keep phrases off every document's list, in any case or number."""
    with keyx.Client() as client:
        tell(f"Phrases newly blocked: {len(client.labels.block(phrases, curator=curator)):,}")


@app.command()
def unblock(phrases: Phrases) -> None:
    """Let blocked phrases back."""
    with keyx.Client() as client:
        unknown = client.labels.unblock(phrases)
    for phrase in unknown:
        tell(f"keyx: {phrase!r} is not blocked")
    if unknown:
        raise typer.Exit(1)


@app.command()
def blocked() -> None:
    """Print the block list, a phrase a line."""
    with keyx.Client() as client:
        for entry in client.labels.blocked():
            typer.echo(printable(entry.phrase))


def _decide(document_id: str, curator: str | None, *made: tuple[str, ...]) -> None:
    from keyx.curation.decisions import parse_decision

    decisions = [parse_decision(*parts, curator=curator) for parts in made]
    with keyx.Client() as client:
        client.labels.decide(stored_id(client, document_id), decisions)


def _lines(review: "Review") -> Iterator[str]:
    yield f"{review.id} ({review.language})" if review.language else review.id
    for item in review.phrases:
        yield f"  {item.status:9}  {'' if item.score is None else f'{item.score:.3f}':5}  {item.phrase}"
    for origin in ("supplied", "declared", "imported"):
        if phrases := getattr(review, origin):
            yield f"  {origin}: {'; '.join(phrases)}"
    for decision in review.decisions:
        yield f"  {decision.at:%Y-%m-%d %H:%M:%S} UTC  {decision.curator or 'someone'} ({decision.origin}): {decision}"
