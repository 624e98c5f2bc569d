"""The manual is true: its examples run, and the commands, settings and pages that it names exist.

On a page in `RUN`, every block marked `sh`, `python` or `sql` runs as written, in order, in a folder that holds
`examples/` and `FILES`. What a block exports or defines lasts to the end of the page. Only servers' addresses change.
`keyx worker` and `keyx serve` stay in the background, and `INSTALLERS` do nothing. To leave a block out, put
`<!-- not run: the reason -->` on the line before it.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
from celery import Celery
from markdown_it import MarkdownIt

import keyx
from keyx.cli import app
from keyx.pipeline.stages import INTAKE_QUEUES
from keyx.settings import Settings
from tests.service.harness import Site, document, is_running
from tests.service.servers import ROOT, Postgres, Redis, free_port, until

RUN = ["README.md", "docs/commands.md", "docs/service.md", "docs/integrations.md"]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/*.md"))]
INSTALLERS = ["make", "pip", "docker", "pytest"]

_OPTION = r"(?<![\w-])--[a-z][a-z-]*"
_ABSTRACTS = (ROOT / "examples/abstracts.jsonl").read_text()
_LABELLED = [{**record, "keyphrases": [record["title"]]} for record in (document(n, n) for n in range(1, 31))]
FILES = {
    "thesis.txt": (ROOT / "examples/battery-recycling.txt").read_text(),
    "records.jsonl": _ABSTRACTS,
    "new.jsonl": _ABSTRACTS,
    "labelled.jsonl": "".join(json.dumps(record) + "\n" for record in _LABELLED),
}

# A command that an earlier page started on the same servers is still running.
_SHELL = """
set -eu -o pipefail
keyx() {
    case "$1" in worker | serve) ;; *) command keyx "$@"; return ;; esac
    local running="$RUNNING/$(echo "$* ${KEYX_DATABASE_URL:-$KEYX_HOME}" | cksum | cut -d ' ' -f 1)"
    [ "$1" = worker ] || set -- "$@" --host 127.0.0.1 --port "$API_PORT"
    [ -e "$running" ] || { env keyx "$@" >> "$RUNNING.log" 2>&1 & echo $! > "$running"; }
}
""" + "".join(f"{name}() {{ :; }}\n" for name in INSTALLERS)


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def examples(page):
    parsed = tokens(page)
    for before, token in zip([None, *parsed], parsed, strict=False):
        is_left_out = before and before.content.startswith("<!-- not run: ")
        if token.type == "fence" and token.info in ("sh", "python", "sql") and not is_left_out:
            yield token.info, token.content, f"{page}:{token.map[0] + 1}"


class Reader:
    """Someone who follows a page, with servers of their own."""

    def __init__(self, folder, database_url, redis):
        self.site, self.redis, self.port = Site(folder, database_url, redis.url), redis, free_port()
        self.running = folder / "running"
        self.running.mkdir()
        self._addresses = {
            r"postgres(ql)?://[^\s\"']+": database_url,
            r"rediss?://[^\s\"']+": redis.url,
            r"(localhost|127\.0\.0\.1):8000": f"127.0.0.1:{self.port}",
        }
        self._known = {"celery": Celery(broker=redis.url, set_as_current=False), "keyx": keyx}
        self._names = {}

    def open_page(self, folder, patch):
        shutil.copytree(ROOT / "examples", folder / "examples")
        for name, text in FILES.items():
            (folder / name).write_text(text)
        self._patch, self._names = patch, dict(self._known)
        patch.chdir(folder)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for name, value in {"KEYX_HOME": folder / "home", "RUNNING": self.running, "API_PORT": self.port}.items():
            patch.setenv(name, str(value))

    def follow(self, kind, code, place):
        for pattern, address in self._addresses.items():
            code = re.sub(pattern, address, code)
        assert not re.search(r"://(?!([^/\s]*@)?127\.0\.0\.1:)", code), f"{place} would reach out; mark it 'not run'"
        getattr(self, f"_run_{kind}")(code, place)

    def settle(self):
        """Wait as a person would, for what was sent to be extracted."""

        def is_idle():
            # In this order: intake acknowledges a message after storing it.
            if self.redis.client.exists(*INTAKE_QUEUES) or self.redis.client.exists("keyx.unacked"):
                return False
            return not {"queued", "scored"} & self.site.states().keys()

        until(lambda: is_idle() and is_idle())
        status = self.site.client.status()
        assert not status.latest_failures and not status.latest_refusals

    def close(self):
        processes = [int(path.read_text()) for path in self.running.iterdir()]
        alive = list(filter(is_running, processes))
        for pid in alive:
            os.kill(pid, signal.SIGTERM)
        until(lambda: not any(map(is_running, alive)))
        self.site.close()
        assert alive == processes, self.running.with_suffix(".log").read_text()

    def _run_sh(self, code, place):
        # `set -e` overlooks a failure before `&&`, which the block still ends with.
        script = f'{_SHELL}{code}(exit $?)\nfor name in ${{!KEYX_*}}; do echo "$name=${{!name}}"; done > .exported'
        run = subprocess.run(["bash", "-c", script], capture_output=True, timeout=300)
        assert run.returncode == 0, f"{place}: {run.stderr.decode()}"
        for line in Path(".exported").read_text().splitlines():
            self._patch.setenv(*line.split("=", 1))

    def _run_python(self, code, place):
        exec(compile(code, place, "exec"), self._names)

    def _run_sql(self, code, place):
        self.settle()
        rows = self.site.sql(code)
        # A page may send "..." for a text, which has no keyphrases.
        named = [self.site.client.get(name) for name in re.findall(r"document_id = '([^']*)'", code)]
        assert rows != [] or (named and all(result and result.state == "skipped" for result in named)), place


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    with Postgres() as postgres, Redis() as redis, closing(Reader(folder, postgres.new_database(), redis)) as reader:
        yield reader


@pytest.mark.parametrize("page", RUN)
def test_the_examples_run(page, reader, tmp_path, monkeypatch):
    reader.open_page(tmp_path, monkeypatch)
    blocks = list(examples(page))
    assert blocks
    for block in blocks:
        reader.follow(*block)
    if "KEYX_BROKER_URL" in os.environ:
        reader.settle()


def snippets(page):
    """Each line of the page's code, and each span of it. An indented line goes on from the one before."""
    fences = (re.sub(r"\\?\n +(?=[-\[])", " ", token.content) for token in tokens(page) if token.type == "fence")
    return [line for fence in fences for line in fence.splitlines()] + [t.content for t in inline(page, "code_inline")]


def options_of(command):
    names = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return {"--help"} | {name for name in names if name.startswith("--")}


def unknown_in(line):
    """The subcommands and options that `keyx ...` lacks, where a line runs it. `a|b` offers either."""
    for call in re.findall(r"(?:^|[;&|(] ?|=\S+ |exec (?:-T )?\w+ )keyx ((?:(?! [|&>#<]|[;)]).)+)", line.strip()):
        commands = [typer.main.get_command(app)]
        for word in call.split():
            if not hasattr(commands[0], "commands") or not re.fullmatch(r"[a-z|]+", word):
                break
            yield from (name for name in word.split("|") if name not in commands[0].commands)
            commands = [commands[0].commands[name] for name in word.split("|") if name in commands[0].commands]
            if not commands:
                return
        yield from sorted(set(re.findall(_OPTION, call)).difference(*map(options_of, commands)))


def every_option(command):
    return options_of(command).union(*map(every_option, getattr(command, "commands", {}).values()))


def test_a_wrong_command_or_option_is_noticed():
    lines = ["keyx models list|burn", "A=1 keyx db upgrade --force && keyx wroker", "keyx export --top 3 | jq --raw"]
    assert [list(unknown_in(line)) for line in lines] == [["burn"], ["--force", "wroker"], []]


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_exist(page):
    lines = snippets(page)
    assert [(line, name) for line in lines for name in unknown_in(line)] == []
    # An option that stands alone is keyx's, one of the project's scripts', or that of a program which the page runs.
    alone = {match[0] for line in lines if (match := re.match(_OPTION, line))}
    scripts = [path.read_text() for path in (*ROOT.glob("benchmarks/*.py"), *ROOT.glob("keyx/training/*.py"))]
    others = re.findall(_OPTION, " ".join(scripts + [line for line in lines if not re.match(_OPTION, line)]))
    assert alone.difference(every_option(typer.main.get_command(app)), others) == set()


@pytest.mark.parametrize("page", [*PAGES, "docker/compose.yaml", "docker/Dockerfile", "docker/.env.example"])
def test_the_settings_exist(page):
    named = set(re.findall(r"\bKEYX_[A-Z_]+", (ROOT / page).read_text()))
    assert named - Settings().as_environment().keys() == set()


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    headings = (parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    targets = [t.attrs["href"] for t in inline(page, "link_open")] + [t.attrs["src"] for t in inline(page, "image")]

    def resolves(target):
        name, _, anchor = unquote(target).partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        return path.exists() and (not anchor or anchor in anchors(path))

    assert [target for target in targets if "://" not in target and not resolves(target)] == []


def test_bash_completes_commands_and_options():
    script = """
        eval "$(keyx --show-completion; :)"
        COMP_WORDS=(keyx ex); COMP_CWORD=1; _keyx_completion keyx; echo "${COMPREPLY[@]}"
        COMP_WORDS=(keyx ingest --wa); COMP_CWORD=2; _keyx_completion keyx; echo "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(["bash", "-c", script], env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert [sorted(line.split()) for line in run.stdout.splitlines()] == [["export", "extract"], ["--wait"]], run.stderr
