"""One keyx installation, driven from outside as its users drive it."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg2
from celery import Celery

from keyx import Client
from keyx.store.database import Database

from .servers import until

KEYX = [sys.executable, "-c", "from keyx.cli import main; main()"]
TOPICS = ["Peatland drainage", "Tidal energy", "Groundwater recharge", "Coral bleaching", "Soil erosion"]


def document(identifier, number=0, **fields):
    topic = TOPICS[number % len(TOPICS)]
    text = f"{topic} was measured at {number} field stations. We show how {topic.lower()} depends on winter rainfall."
    return {"id": identifier, "title": topic, "text": text, "language": "en", **fields}


def documents(count, prefix="d"):
    return [document(f"{prefix}{number}", number) for number in range(count)]


_SUBJECTS = (
    "soil erosion,coral reefs,malaria vaccines,wind turbines,urban planning,child labour,gene expression,"
    "water quality,machine translation,income inequality,forest fires,sleep disorders,solar panels,bird migration"
).split(",")
_PLACES = "village,laboratory,hospital,valley,province,school,harbour,factory,museum,island".split(",")


def labelled(count, prefix="l", *, shuffled=False):
    """Records whose labellers want where a study was made. The starter model hardly ever lists that."""
    rng = random.Random(prefix)
    records = []
    for number in range(count):
        subjects, places = rng.sample(_SUBJECTS, 12), rng.sample(_PLACES, 2)
        sentences = [f"We link {a} to {b}." for a, b in zip(subjects[::2], subjects[1::2], strict=True)]
        sentences += [f"It was done in one {place} over {rng.randint(2, 900)} weeks." for place in places]
        record = {"id": f"{prefix}{number}", "language": "en", "title": f"A survey of {subjects[0]}"}
        labels = rng.sample(subjects[1:], 2) if shuffled else places
        records.append(record | {"text": " ".join(sentences), "keyphrases": labels})
    return records


def children(pid):
    return [int(child) for child in os.popen(f"pgrep -P {pid}").read().split()]


def view(results):
    """The rows that `current_keyphrases` should have for these results."""
    return sorted(
        (result.id, rank, keyphrase.phrase, keyphrase.score, result.language, result.model)
        for result in results.values()
        for rank, keyphrase in enumerate(result.keyphrases, 1)
    )


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


class Gate:
    """A document at which a worker started with `faults` stops until the gate is opened."""

    def __init__(self, folder, name="gate", title="GATE"):
        self.path = folder / name
        self.document = document(str(self.path), title=title)

    def reached(self):
        """Wait for a worker to stop here, and return its process id."""
        mark = self.path.with_suffix(".pid")
        until(mark.exists)
        pid = int(mark.read_text())
        mark.unlink()
        return pid

    def open(self):
        self.path.touch()


class Site:
    def __init__(self, folder, database_url="", broker_url=""):
        self.folder = folder
        self.client = Client(home=folder / "home", database_url=database_url, broker_url=broker_url)
        self.settings = self.client.settings
        self.database = Database(self.settings)
        self.log = folder / "log"
        self._database_url = database_url
        self._processes = []
        self._producer = Celery(broker=broker_url, set_as_current=False)

    def run(self, *arguments, **environment):
        command = [*KEYX, *map(str, arguments)]
        return subprocess.run(command, env=self._environment(environment), capture_output=True, text=True, timeout=120)

    def start(self, *arguments, faults=False, program=KEYX, **environment):
        if faults:
            folders = [str(Path(__file__).parent / "faults" / "extractor"), os.environ.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        with self.log.open("ab") as log:
            command = [*program, *map(str, arguments)]
            process = subprocess.Popen(command, env=self._environment(environment), stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def send(self, task, *arguments, queue=None, **options):
        """As a producer that has Celery and not keyx."""
        with self._producer.connection_for_write() as connection:
            self._producer.send_task(task, arguments, queue=queue or task, connection=connection, **options)

    def file(self, records, name="documents.jsonl"):
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return self.folder / name

    def sql(self, statement):
        url = self._database_url
        with closing(psycopg2.connect(url) if url else sqlite3.connect(self.settings.home / "keyx.db")) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
            return rows

    def phrases(self):
        return sorted(self.sql("SELECT * FROM current_keyphrases"))

    def states(self):
        return {state: count for state, count in self.client.status().states.items() if count}

    def reaches(self, **states):
        until(lambda: self.states() == states)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        self.client.close()
        self.database.close()

    def _environment(self, extra):
        return {**os.environ, **self.settings.as_environment(), **{name: str(value) for name, value in extra.items()}}
