"""Models that change in mid-flight, and refits and beats that die."""

import os
import signal
import sys
from dataclasses import replace

from keyx.bundles import STARTERS, Bundle

from ..harness import children, is_running, labelled  # noqa: TID252
from .trial import family, frozen


def model_activated_in_flight(trial):
    """The batch in hand is done again with the new model, and so is every older document."""
    folder = trial.site.folder / trial.name("copy")
    replace(Bundle.read(STARTERS / "en"), label=folder.name.replace("-", "")).write(folder / "en", "a card")
    [name] = trial.client.models.add(folder)
    gate, _ = trial.hold(trial.stages[-1])
    trial.client.models.activate(name)
    gate.open()
    trial.until(lambda: trial.is_done(gate.document["id"]))
    assert trial.client.get(gate.document["id"]).model == name


def refit_and_beats_killed(trial):
    """Two beats queue one refit. It holds nothing up, survives them, its process and its worker, and runs once."""
    site, client = trial.site, trial.client
    trial.submit(labelled(90, trial.name("labelled")))
    [(before,)], active = site.sql("SELECT coalesce(max(number), 0) FROM runs"), client.models.active()

    def runs():
        return site.sql(f"SELECT attempts, holder FROM runs WHERE number > {before}")

    def training(unlike=None):
        """The run's process. Nothing else is the child of its holder."""
        pids = [pid for _, holder in runs() if holder for pid in children(int(holder.split()[-1]))]
        return next((pid for pid in pids if pid != unlike), None)

    worker = trial.start("train", KEYX_MODE="fast")
    beats = [
        site.start("worker", "beat", KEYX_REFIT_SCHEDULE=1),
        site.start("-m", "celery", "-A", "keyx.workers.app", "beat", program=[sys.executable], KEYX_REFIT_SCHEDULE=1),
    ]
    with frozen(first := trial.until(training)):
        trial.send(deposit := [trial.marker()], "keyx.ingest")
        trial.until(lambda: trial.is_done(deposit[0]["id"]))
        members = [pid for beat in beats for pid in family(beat.pid)]
        for beat in beats:
            beat.kill()
        trial.until(lambda: not any(map(is_running, members)))
        os.kill(first, signal.SIGKILL)
    for _ in range(2):
        site.send("keyx.retrain", queue="keyx.ingest")

    # A shutdown is not one of its three attempts.
    with frozen(second := trial.until(lambda: training(unlike=first))):
        trial.dismiss(worker)
        assert not is_running(second)
    [(attempts, holder)] = runs()
    assert (holder, client.models.active()) == (None, active) and attempts == 1
    trial.drained()

    worker = trial.start("train", KEYX_MODE="fast")
    trial.until(lambda: client.status().latest_runs[0].finished_at)
    trial.dismiss(worker)
    run = client.status().latest_runs[0]
    [english] = [outcome for outcome in run.outcomes if outcome.language == "en"]
    assert (run.state, runs()) == ("done", [(2, None)]) and english.model
    assert (client.models.active()["en"] == english.model) == (english.verdict == "promoted")
