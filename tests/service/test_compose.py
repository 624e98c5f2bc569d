"""The compose file's own commands, settings and health checks, run as local processes. No Docker is needed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import psycopg2
import pytest
import yaml

from keyx.workers.health import problems

from .harness import Site, children, document
from .servers import PASSWORD, ROOT, Postgres, Redis, find_program, free_port, until

DOCKER = ROOT / "docker"
DOTENV = {
    "POSTGRES_PASSWORD": "p@ss/w:rd?#%41 $'\"ñ",
    "REDIS_PASSWORD": PASSWORD,
    "KEYX_API_TOKEN": "token+of/the=test",
    "WORKER_PROCESSES": "1",
    "KEYX_LOG_FORMAT": "json",
}


def interpolate(value, variables):
    """The three forms of Compose's interpolation that the file uses."""

    def replace(match):
        name, operator, rest = match.groups()
        if not name:
            return "$"
        if operator == "?" and not variables.get(name):
            raise LookupError(name)
        return variables.get(name) or rest

    if isinstance(value, dict):
        return {key: interpolate(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [interpolate(item, variables) for item in value]
    return re.sub(r"\$\$|\$\{(\w+):([-?])(.*?)\}", replace, value) if isinstance(value, str) else value


def services(text=None, **variables):
    return interpolate(yaml.safe_load(text or (DOCKER / "compose.yaml").read_text()), DOTENV | variables)["services"]


def on_loopback(ports, **variables):
    """The services, with nothing changed but their addresses."""
    text = re.sub(r"0\.0\.0\.0|(?<=@)(postgres|redis)(?=:)", "127.0.0.1", (DOCKER / "compose.yaml").read_text())
    return services(re.sub(r"\b(5432|6379|8000)\b", lambda port: str(ports[int(port[0])]), text), **variables)


def environment(service):
    servers = [find_program(name).parent for name in ("redis-server", "pg_isready")]
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, *servers, os.environ["PATH"]]))
    return {**os.environ, "PATH": path, **(DOTENV if "env_file" in service else {}), **service["environment"]}


def run(service, command):
    return subprocess.run(command, env=environment(service), capture_output=True, text=True, timeout=60)


def check(service):
    kind, *command = service["healthcheck"]["test"]
    assert kind == "CMD"
    return run(service, command)


class Stack:
    def __init__(self, folder, cleanup):
        postgres, self.redis = cleanup.enter_context(Postgres()), Redis()
        self.ports = {5432: postgres.port, 6379: self.redis.port, 8000: free_port()}
        self.services = on_loopback(self.ports)
        self.redis.command = lambda: self.services["redis"]["command"]
        self.redis.account = {"env": environment(self.services["redis"])}
        cleanup.enter_context(self.redis)
        password = self.services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        with closing(psycopg2.connect(postgres.new_database())) as connection, connection:
            connection.cursor().execute("ALTER ROLE keyx PASSWORD %s", [password])
        url = postgres.url("keyx").replace(PASSWORD, quote(password, safe=""))
        self.site = cleanup.enter_context(closing(Site(folder, url, self.redis.url)))
        self.processes = {}

    def start(self, name):
        service = self.services[name]
        self.processes[name] = self.site.start(program=service["command"], **environment(service))

    def problems(self, *roles, seconds=0.3):
        return problems(self.site.settings, roles, seconds)

    @contextmanager
    def not_consuming(self, name):
        """Freezes Celery's main process. Its child goes on reporting to the database."""
        frozen = children(self.processes[name].pid)
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)


def test_the_stack_starts_serves_a_document_tells_its_health_and_stops(tmp_path):
    with ExitStack() as cleanup:
        stack = Stack(tmp_path, cleanup)
        site, declared = stack.site, stack.services
        migration = run(declared["migrate"], declared["migrate"]["command"])
        assert migration.returncode == 0, migration.stderr
        options = stack.redis.client.config_get("appendonly", "maxmemory-policy")
        assert options == {"appendonly": "yes", "maxmemory-policy": "noeviction"}
        assert stack.problems("cpu", "beat") == [
            "no cpu worker reports from this machine",
            "no beat is keeping the train schedule",
        ]
        assert check(declared["api"]).returncode == 1

        default = [name for name, service in declared.items() if "profiles" not in service and name != "migrate"]
        for name in default:
            if "build" in declared[name]:
                stack.start(name)
        roles = ("intake", "harvest", "cpu", "gpu", "train", "beat")
        assert stack.problems(*roles, seconds=60) == []
        until(lambda: "serving on" in site.log.read_text())
        with ThreadPoolExecutor(2) as pool:
            assert [failed for failed in pool.map(check, map(declared.get, default)) if failed.returncode] == []

        token = {"Authorization": f"Bearer {DOTENV['KEYX_API_TOKEN']}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{stack.ports[8000]}", trust_env=False) as api:
            assert api.post("/v1/documents", json=[document("by-http")]).status_code == 401
            with stack.not_consuming("intake"), stack.not_consuming("scorer"):
                api.post("/v1/documents", json=[document("by-http")], headers=token).raise_for_status()
                for number in range(2):  # A frozen process's last request for a message still takes one.
                    site.send("keyx.ingest", [document("by-celery", 1)] * number)
                assert stack.problems("intake", "cpu", "gpu") == [
                    "messages wait for intake, and none is being taken",
                    "documents wait for the cpu stage, and none is being taken",
                ]
            site.reaches(done=2)
            result = api.get("/v1/documents/by-celery", headers=token).json()
        assert result["keyphrases"][0]["phrase"].lower() == "tidal energy"

        for process in stack.processes.values():
            process.send_signal(signal.SIGTERM)
        grace = int(declared["api"]["stop_grace_period"].removesuffix("s"))
        assert [name for name, process in stack.processes.items() if process.wait(grace)] == []
        assert not site.client.status().workers
    written = site.log.read_text()
    assert not {json.loads(line)["level"] for line in written.splitlines()} & {"error", "critical"}
    assert not any(secret in written for secret in ("p@ss", PASSWORD, DOTENV["KEYX_API_TOKEN"]))


@pytest.mark.parametrize("password", ["a/b", "a@b", "a%41", "a b", "añ"])
def test_a_redis_password_that_a_url_would_change_is_refused_by_name(password, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    service = on_loopback(dict.fromkeys((5432, 6379, 8000), free_port()), REDIS_PASSWORD=password)["redis"]
    refused = run(service, service["command"])
    assert refused.returncode == 1 and refused.stderr.startswith("REDIS_PASSWORD goes into URLs")


@pytest.mark.parametrize("secret", ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "KEYX_API_TOKEN"])
def test_no_secret_has_a_default(secret):
    assert f"\n{secret}=\n" in (DOCKER / ".env.example").read_text()
    with pytest.raises(LookupError, match=secret):
        services(**{secret: ""})


def test_only_the_api_is_published_and_on_loopback():
    published = {name: service["ports"] for name, service in services().items() if "ports" in service}
    assert published == {"api": ["127.0.0.1:8000:8000"]}


def test_the_gpu_profile_replaces_the_tagger_with_one_that_insists_on_a_gpu():
    example = dict(re.findall(r"^#(COMPOSE_PROFILES|CPU_TAGGERS)=(.*)", (DOCKER / ".env.example").read_text(), re.M))
    on_cpu, on_gpu = (services(**example)[name] for name in ("tagger", "tagger-gpu"))
    assert on_cpu["deploy"]["replicas"] == "0" and on_gpu["profiles"] == [example["COMPOSE_PROFILES"]]
    assert (on_gpu["environment"]["KEYX_DEVICE"], on_gpu["build"]["target"]) == ("cuda", "gpu")


def test_every_target_that_is_built_exists_and_leaves_root():
    _, *parts = re.split(r"^FROM \S+ AS (\w+)$", (DOCKER / "Dockerfile").read_text(), flags=re.M)
    users = {name: re.findall(r"^USER (\d+)", body, re.M) for name, body in zip(parts[::2], parts[1::2], strict=True)}
    targets = {service["build"]["target"] for service in services().values() if "build" in service}
    assert targets == {"cpu", "gpu", "train"} and all(int(users[target][-1]) for target in targets)


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs the docker-compose program")
def test_compose_itself_accepts_the_files():
    command = ["docker-compose", "-f", "compose.yaml", "-f", "compose.shared.yaml", "--profile", "gpu", "config", "-q"]
    subprocess.run(command, cwd=DOCKER, env={**os.environ, **DOTENV, "SHARED_ADDRESS": "127.0.0.1"}, check=True)
