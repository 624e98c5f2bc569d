"""One refit: for each language with enough new labels, train a candidate, and promote it if it is better."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from keyx.errors import InvalidModel, TrainingError
from keyx.logs import describe
from keyx.pipeline.assignment import Assignment
from keyx.pipeline.catalog import Catalog, pinned
from keyx.pipeline.outages import patiently
from keyx.pipeline.registry import switch
from keyx.pipeline.stages import FIRST
from keyx.process import check_trainable
from keyx.store import examples, models, passes, runs
from keyx.store.activations import active_manifests
from keyx.store.examples import Labelled
from keyx.store.locks import lock_rules
from keyx.store.runs import Outcome

if TYPE_CHECKING:
    from keyx.training.refit import Candidate

_MAX_CHARS = 250_000_000  # Of one language's text in memory: some 200,000 abstracts, or 5,000 papers.


def work(assignment: Assignment) -> None:
    run, database = patiently(assignment.run), assignment.database
    by_language = patiently(lambda: examples.labelled_documents(database))
    if unread := by_language.pop(None, []):
        assignment.report(f"left out {len(unread):,} labelled documents whose language is not known")
    if not by_language:
        _skip(assignment, None, "no document has labels to learn from")
    faults = []
    # An attempt that was killed may have dealt with some.
    for language in sorted(map(str, by_language.keys() - {outcome.language for outcome in run.outcomes})):
        try:
            _refit(assignment, language, by_language[language], **run.options)
        except (TrainingError, InvalidModel) as error:
            _skip(assignment, language, str(error).removeprefix(f"{language}: "))
        except runs.Superseded:
            raise
        except Exception as error:  # Or it would keep the languages after this one from learning, night after night.
            _skip(assignment, language, f"it failed with {describe(error)}")
            faults.append(error)
    patiently(lambda: passes.finish(database, FIRST.name, "model"))
    if faults:
        raise faults[0]


def _refit(
    assignment: Assignment, language: str, labelled: Sequence[Labelled], *, force: bool = False, seed: int = 0
) -> None:
    def report(line: str) -> None:
        assignment.report(f"{language}: {line}")

    database, settings = assignment.database, assignment.settings
    if language in pinned(settings):
        raise TrainingError("KEYX_MODEL fixes its model; unset that and use `keyx models import --activate`")
    n_new = patiently(lambda: examples.count_new(database, language, labelled))
    if n_new < settings.refit_min_documents and not force:
        raise TrainingError(f"documents with new labels: {n_new:,}; a refit needs {settings.refit_min_documents:,}")
    check_trainable()
    from keyx.training.refit import refit

    catalog = patiently(lambda: Catalog.read(database, settings))
    report(f"refitting {catalog.name(language)}; documents with new labels: {n_new:,}")
    current = patiently(lambda: catalog.bundle(language))
    given = patiently(lambda: examples.with_texts(database, _affordable(labelled)))
    candidate = refit(
        language, current, given, mode=settings.mode, seed=seed, vocabulary=settings.vocabulary, report=report
    )
    patiently(partial(_store, assignment, catalog, language, candidate, labelled))


def _affordable(labelled: Sequence[Labelled]) -> list[Labelled]:
    """Curators' documents first, then a sample that stays the same from one refit to the next."""
    kept, chars = [], 0
    for item in sorted(labelled, key=lambda item: (not item.is_curated, item.fingerprint)):
        if (chars := chars + item.size) > _MAX_CHARS:
            break
        kept.append(item)
    return sorted(kept, key=lambda item: item.example.document.id)


def _store(
    assignment: Assignment, catalog: Catalog, language: str, candidate: "Candidate", labelled: Sequence[Labelled]
) -> None:
    """All in one transaction, so that a kill leaves the active model as it was."""
    name, parent, figures = candidate.bundle.manifest["name"], catalog.name(language), candidate.figures
    reason = models.comparison(figures)
    with assignment.database.write() as connection:
        if language in {outcome.language for outcome in runs.held(connection, assignment.token).outcomes}:
            return  # The commit went through, though its answer was lost.
        models.save_files(connection, candidate.bundle)
        lock_rules(connection, to_change=True)
        compared = None if language in catalog.folders else catalog.manifests.get(language)
        if is_overtaken := active_manifests(connection).get(language) != compared:
            reason += f", but {parent} is no longer the active model"
        else:
            examples.mark_seen(connection, language, labelled)
        outcome = Outcome(
            language, "promoted" if candidate.is_better and not is_overtaken else "rejected", name, reason
        )
        models.save(connection, candidate.bundle, candidate.card, outcome.verdict, parent, figures)
        if outcome.verdict == "promoted":
            switch(connection, assignment.settings, language, name, "promotion")
        runs.report(connection, assignment.token, str(outcome), outcome)


def _skip(assignment: Assignment, language: str | None, reason: str) -> None:
    def store() -> None:
        outcome = Outcome(language, "skipped", None, reason)
        with assignment.database.write() as connection:
            runs.report(connection, assignment.token, str(outcome), outcome)

    patiently(store)
