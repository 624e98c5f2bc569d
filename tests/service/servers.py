"""Throwaway PostgreSQL and Redis servers on free loopback ports, for the tests and the benchmark."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psycopg2
import redis

ROOT = Path(__file__).parents[2]
PASSWORD = "hunter2-secret"


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ.get("PATH", ""), *map(str, debian), str(ROOT / ".servers" / "bin")]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return Path(found).absolute()
    raise RuntimeError(
        f"{name} is not installed. Run `make test`, or `apt-get install postgresql redis-server`, or "
        "`micromamba create --prefix ./.servers --channel conda-forge postgresql redis-server`."
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.02)
    return value


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="keyx-server-"))
        self.port = free_port()
        self.process = None
        self.account = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, **self.account)
        until(self._ready)

    def stop(self):
        """As in a crash: no server gets to tidy up."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def _ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            self.ping()
        except (psycopg2.OperationalError, redis.RedisError):
            return False
        return True


class Postgres(Server):
    stop_signal = signal.SIGQUIT

    def __init__(self, *, durable=False):
        super().__init__()
        self.durable = durable
        self.programs = find_program("initdb").resolve().parent
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["-D", "data", "-U", "keyx", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale"]
        command = [self.programs / "initdb", *options, "--no-sync"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.account)
        assert done.returncode == 0, done.stderr

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.programs / "postgres", "-D", "data", *address, *([] if self.durable else ["-F"])]

    def url(self, name="postgres"):
        return f"postgresql://keyx:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def ping(self):
        psycopg2.connect(self.url()).close()

    def new_database(self, encoding="UTF8"):
        """An empty database, in place of the last one."""
        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute("DROP DATABASE IF EXISTS keyx WITH (FORCE)")
            connection.cursor().execute(f"CREATE DATABASE keyx TEMPLATE template0 ENCODING '{encoding}'")
        return self.url("keyx")


class Redis(Server):
    def __init__(self):
        super().__init__()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [find_program("redis-server"), *address, "--requirepass", PASSWORD, "--save", ""]

    def ping(self):
        self.client.ping()
