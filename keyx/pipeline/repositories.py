"""From what a user asks to harvest to what is remembered about it."""

import hashlib
from dataclasses import replace
from datetime import datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

from keyx.errors import InvalidOption
from keyx.settings import address
from keyx.store import harvests
from keyx.store.database import Database
from keyx.store.harvests import Harvest

_ARGUMENTS = ("verb", "set", "metadataPrefix", "from", "until", "resumptionToken", "identifier")


def plan_harvest(
    database: Database,
    url: str,
    set_spec: str | None = None,
    prefix: str | None = None,
    *,
    since: datetime | None = None,
    full: bool = False,
) -> Harvest:
    """A source is a URL and a set. In two formats its records would keep replacing each other, so it has one."""
    base, arguments = _split(url)
    set_spec, prefix = set_spec or arguments.get("set"), prefix or arguments.get("metadataPrefix")
    name = source_name(url, set_spec)
    known = next((harvest for harvest in harvests.read_all(database) if harvest.source == name), None)
    if known is None:
        return Harvest(name, base, set_spec, prefix or "oai_dc", since.isoformat() if since and not full else None)
    # A password need not be given again.
    harvest = replace(known, url=base) if "@" in urlsplit(base).netloc or "@" not in known.url else known
    if prefix and prefix != known.prefix:
        return replace(harvest, prefix=prefix, since=since.isoformat() if since else None, token=None)
    return rewound(harvest, since, full=full)


def rewound(harvest: Harvest, since: datetime | None, *, full: bool) -> Harvest:
    """Only ever back: starting later than the last harvest ended would leave a gap for good."""
    if harvest.since and (full or (since and since < datetime.fromisoformat(harvest.since))):
        return replace(harvest, since=since.isoformat() if since and not full else None, token=None)
    return harvest


def source_name(url: str, set_spec: str | None) -> str:
    base, arguments = _split(url)
    set_spec = set_spec or arguments.get("set")
    query = urlsplit(base).query  # It may pick a journal, and so be part of the source. It may also hold a key.
    name = address(base).rstrip("/") + (f"?[{hashlib.sha256(query.encode()).hexdigest()[:8]}]" if query else "")
    return f"{name} (set {set_spec})" if set_spec else name


def _split(url: str) -> tuple[str, dict[str, str]]:
    """The base URL, and the protocol's own arguments where somebody pasted a whole request."""
    try:
        parts = urlsplit(url.strip())
        _ = parts.port
        # After an unescaped / ? or # in a password, a piece of it would be taken for the host, and then be printed.
        is_valid = parts.scheme in ("http", "https") and parts.hostname and "@" not in "".join(parts[2:])
    except ValueError:
        is_valid = False
    if not is_valid or not url.strip().isprintable():
        raise InvalidOption(
            "the URL must be such as https://repository.example/oai/request, with any of @ / ? # in a password "
            "percent-encoded"
        )
    query = parse_qsl(parts.query)
    own = urlencode([(name, value) for name, value in query if name not in _ARGUMENTS])
    return parts._replace(query=own, fragment="").geturl(), dict(query)
