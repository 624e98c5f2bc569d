"""Harvest OAI-PMH lists as bulk work. A page's records are stored before the harvest is marked as past it."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from keyx.documents import Deletion, Document, parse_timestamp
from keyx.errors import InvalidDocument, Unavailable
from keyx.pipeline.assignment import Assignment
from keyx.pipeline.intake import Intake
from keyx.sources.endpoints import NOT_OAI, Endpoint, Page, Refused
from keyx.sources.source import Refusal
from keyx.store import harvests
from keyx.store.deliveries import Effect
from keyx.store.harvests import Harvest

# DSpace's OAI index is refreshed nightly, so a record can appear a day after its datestamp.
OVERLAP = timedelta(hours=26)
MAX_RESTARTS = 3
MAX_IDLE_PAGES = 100
_PAGES_A_REPORT = 20

Report = Callable[[str], None]


@dataclass(slots=True)
class Outcome:
    effects: Counter[Effect] = field(default_factory=Counter)
    refused: int = 0
    failed: list[str] = field(default_factory=list)  # The sources' names


def work(assignment: Assignment) -> None:
    """A scheduled run. It has no broker to tell of its documents, and workers find them by themselves."""
    harvest_all(Intake(assignment.database, assignment.settings, lambda _: None), assignment.report)


def harvest_all(intake: Intake, report: Report) -> None:
    """Bring every remembered source up to date."""
    if failed := run_harvests(intake, harvests.read_all(intake.database), report).failed:
        raise Unavailable(f"could not harvest {', '.join(failed)}; `keyx harvest --list` says why")


def run_harvests(intake: Intake, planned: Iterable[Harvest], report: Report) -> Outcome:
    """One source's failure does not stop the others."""
    outcome = Outcome()
    for harvest in planned:
        with closing(Endpoint(harvest.url, harvest.source, report)) as endpoint:
            run = _Run(intake, endpoint, harvest, outcome, report)
            try:
                report(f"{harvest.source}: {run.to_the_end()}")
            except (Unavailable, InvalidDocument) as error:
                report(f"{harvest.source}: stopped after {run.records:,} records: {error}")
                outcome.failed.append(harvest.source)
                harvests.note_failure(intake.database, run.harvest, str(error))
    return outcome


@dataclass(slots=True)
class _Run:
    intake: Intake
    endpoint: Endpoint
    harvest: Harvest
    outcome: Outcome
    report: Report
    records: int = 0
    pages: int = 0

    def to_the_end(self) -> str:
        for _ in range(MAX_RESTARTS + 1):
            if ending := self._follow_list():
                return ending
            self.report(f"{self.harvest.source}: the resumption token has expired; starting the list again")
            self.harvest = replace(self.harvest, token=None)
        raise Unavailable(f"the resumption token expired {MAX_RESTARTS + 1} times; harvest smaller sets with --set")

    def _follow_list(self) -> str | None:
        """How the list ended, or None if its token expired."""
        tokens: set[int] = set()
        seen: set[int] = set()
        idle_pages = 0
        while True:
            asked = datetime.now(UTC)
            page = self._next_page() if self.harvest.token else self._first_page()
            if page is None:
                return None
            if page.about.failure or not (page.about.is_list or page.about.errors):
                raise Unavailable(f"the server answered {page.about.failure}" if page.about.failure else NOT_OAI)
            n_seen, token = len(seen), page.about.token
            seen.update(hash(item.cause if isinstance(item, Refusal) else item.id) for item in page.items)
            self._store(page)
            idle_pages = idle_pages + 1 if len(seen) == n_seen else 0
            if token and (hash(token) in tokens or idle_pages > MAX_IDLE_PAGES):
                raise Unavailable("the server's resumption tokens go round in a loop")
            tokens.add(hash(token))
            if not (saved := harvests.advance(self.intake.database, self._past(page, asked))):
                return "left to another harvest that is ahead of this one, unless the source was forgotten"
            self.harvest = saved
            if not token:
                return f"{self.records:,} records"

    def _first_page(self) -> Page:
        arguments = {"verb": "ListRecords", "metadataPrefix": self.harvest.prefix}
        if self.harvest.set:
            arguments["set"] = self.harvest.set
        if self.harvest.since:
            since = datetime.fromisoformat(self.harvest.since).replace(tzinfo=None, microsecond=0)
            arguments["from"] = f"{since.isoformat()}Z" if self._takes_seconds() else since.date().isoformat()
        return self.endpoint.fetch(arguments)

    def _takes_seconds(self) -> bool:
        try:
            return "hh" in self.endpoint.fetch({"verb": "Identify"}).about.granularity
        except Refused:
            return False  # Every server must take days.

    def _next_page(self) -> Page | None:
        # An earlier run's token may be days old, and servers say in all sorts of ways that they no longer know it.
        is_old = not self.pages
        try:
            page = self.endpoint.fetch({"verb": "ListRecords", "resumptionToken": self.harvest.token or ""})
        except Refused as refusal:
            if refusal.status in (400, 410, 422) or (is_old and refusal.status in (404, 500)):
                return None
            raise
        return None if "badResumptionToken" in page.about.errors or (is_old and page.about.errors) else page

    def _store(self, page: Page) -> None:
        records: list[Document | Deletion] = []
        for item in page.items:
            if isinstance(item, Refusal):
                self.report(f"{item.file}: {item.cause}")
                self.outcome.refused += 1
            else:
                records.append(item)
        self.outcome.effects.update(self.intake.submit(records, bulk=True).effects)
        self.records, self.pages = self.records + len(page.items), self.pages + 1
        if self.pages % _PAGES_A_REPORT == 0:
            self.report(f"{self.harvest.source}: {self.records:,} records so far")

    def _past(self, page: Page, asked: datetime) -> Harvest:
        began = (self.harvest.token and self.harvest.began) or _made_at(page, asked).isoformat()
        if page.about.token:
            return replace(self.harvest, token=page.about.token, began=began)
        since = (datetime.fromisoformat(began) - OVERLAP).isoformat()
        return replace(self.harvest, since=since, token=None, began=None, finished=began)


def _made_at(page: Page, asked: datetime) -> datetime:
    """By the server's clock, unless that is so far ahead of ours that correcting it would hide records."""
    try:
        made = parse_timestamp(page.about.date)
    except InvalidDocument:
        return asked
    return made if made and made.year >= 2000 and made < asked + OVERLAP else asked
