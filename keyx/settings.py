"""What an operator can set, read once from `KEYX_*` variables and passed down."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from keyx import logs
from keyx.errors import InvalidOption
from keyx.results import Device, Mode

_PREFIX = "KEYX_"


def _default_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "keyx"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=_default_home)
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    mode: Mode = "full"
    device: Device = "auto"
    model: Path | None = None
    vocabulary: bool = True
    lease_seconds: float = Field(default=90, ge=1, le=86_400)
    refit_schedule: str = "0 3 * * *"
    refit_min_documents: int = Field(default=25, ge=1)
    reprocess_on_promotion: bool = True
    harvest_schedule: str = "off"
    api_token: str | None = Field(default=None, repr=False)
    log_format: logs.Format = "text"
    log_level: logs.Level = "info"

    @field_validator("home", "model")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _lowercase(cls, name: str) -> str:
        return name.lower()

    @field_validator("database_url")
    @classmethod
    def _database(cls, url: str | None) -> str | None:
        if not url:
            return None
        if url.startswith("sqlite:///"):
            if url.removeprefix("sqlite:///") in ("", ":memory:"):
                raise ValueError("must name a file, which all of keyx's processes can open")
            return url
        scheme, _, rest = url.partition("://")
        if scheme.partition("+")[0] not in ("postgres", "postgresql"):
            raise ValueError("must start with postgresql:// or sqlite:///")
        # SQLAlchemy refuses postgres:// and takes postgresql:// to mean psycopg 3.
        return _unambiguous(f"postgresql+psycopg2://{rest}")

    @field_validator("broker_url")
    @classmethod
    def _broker(cls, url: str | None) -> str | None:
        if url and not url.startswith(("redis://", "rediss://", "redis+socket://")):
            raise ValueError("must start with redis://, rediss:// or redis+socket://")
        return _unambiguous(url) if url else None

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these same settings."""
        return {_PREFIX + name.upper(): "" if value is None else str(value) for name, value in self}


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may hold a password.
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InvalidOption(f"{_PREFIX}{str(fault['loc'][0]).upper()}: {cause}") from None


def address(url: str) -> str:
    """Where a server's URL points, without its user, password or options: safe to print."""
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2] + parts.path


def _unambiguous(url: str) -> str:
    """Refuse a URL in which a piece of the password would be taken for the host, and then be printed."""
    try:
        parts = urlsplit(url)
        _ = parts.port
        clear = parts.netloc.count("@") <= 1 and "@" not in url.partition(parts.netloc or "://")[2]
    except ValueError:
        clear = False
    if not clear:
        raise ValueError("is not a valid URL; check its port, and percent-encode any of @ / ? # in the password")
    return url
