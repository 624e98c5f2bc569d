"""`keyx harvest`: records from repositories' OAI-PMH interfaces."""

from typing import TYPE_CHECKING, Annotated

import typer

import keyx
from keyx.cli.messages import tell
from keyx.cli.moments import parse_moment
from keyx.cli.submissions import Wait, finish, summary
from keyx.errors import InvalidOption
from keyx.exports import printable

if TYPE_CHECKING:
    from keyx.store.harvests import Harvest


def harvest(
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="An OAI-PMH base URL. Default: every remembered source.")
    ] = None,
    set_spec: Annotated[str | None, typer.Option("--set", metavar="SPEC", help="One set, such as col_123_4.")] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="P", help="oai_dc, or DSpace's richer dim. Default: as last time, or oai_dc.")
    ] = None,
    since: Annotated[str | None, typer.Option("--from", metavar="TIME", help="Records changed since then.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Every record, not only those changed since last time.")] = False,
    wait: Wait = False,
    show_list: Annotated[bool, typer.Option("--list", help="Show the remembered sources.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Stop harvesting this source. Its documents stay.")] = False,
) -> None:
    """Store a repository's new, changed and deleted records, and queue them as bulk work."""
    start = parse_moment(since, "--from")
    if sum(map(bool, (start, full, show_list, forget))) > 1:
        raise typer.BadParameter("give at most one of --from, --full, --list and --forget")
    if url is None and (set_spec or prefix or forget):
        raise typer.BadParameter("--set, --prefix and --forget need a URL")
    from keyx.pipeline.repositories import plan_harvest, rewound, source_name
    from keyx.store import harvests

    with keyx.Client() as client:
        database = client.intake.database
        if show_list:
            for known in harvests.read_all(database):
                typer.echo(printable(_line(known)))
            return
        if url is None:
            planned = [rewound(known, start, full=full) for known in harvests.read_all(database)]
        elif forget:
            if not harvests.forget(database, name := source_name(url, set_spec)):
                raise InvalidOption(f"{name} is not a remembered source; `keyx harvest --list` shows them")
            tell(f"Forgot {name}")
            return
        else:
            planned = [plan_harvest(database, url, set_spec, prefix, since=start, full=full)]
        if not planned:
            raise InvalidOption("no source is remembered yet; give the URL of a repository's OAI-PMH interface")
        from keyx.pipeline.harvest import run_harvests

        outcome = run_harvests(client.intake, planned, tell)
        finish(client, summary(outcome.effects, outcome.refused), wait=wait, bulk=True)
    if outcome.failed or outcome.refused:
        raise typer.Exit(1)


def _line(known: "Harvest") -> str:
    facts = [f"complete as of {known.finished[:19].replace('T', ' ')} UTC"] if known.finished else []
    facts += ["part way through a list"] if known.token else []
    facts += [f"last failed: {known.failure}"] if known.failure else []
    return f"{known.source}, {known.prefix}: {'; '.join(facts)}"
