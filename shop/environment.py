"""Typed readers for the environment variables that shop.settings uses."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from django.utils.crypto import get_random_string


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    value = text(name, "0").lower()
    if value not in {"1", "true", "yes", "on", "0", "false", "no", "off"}:
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return value in {"1", "true", "yes", "on"}


def number(name: str, default: int, least: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def currency(name: str, default: str) -> str:
    value = text(name, default).upper()
    if not re.fullmatch("[A-Z]{3}", value):
        raise ImproperlyConfigured(f"{name} must be a three-letter code such as EUR, not {value!r}.")
    return value


def time_zone(name: str, default: str) -> str:
    value = text(name, default)
    try:
        return ZoneInfo(value).key
    except (KeyError, ValueError, OSError) as error:
        raise ImproperlyConfigured(f"{name} must be a zone such as Europe/Paris, not {value!r}.") from error


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def folder(path: Path) -> Path:
    """Create a folder that only its owner can read: it holds addresses and the secret key."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot create {path}: {error.strerror}. Set ENDCAP_HOME elsewhere.") from error
    return path


def stored_key(path: Path, length: int = 64) -> str:
    """Read a secret, generating it the first time. Processes that start together all get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(get_random_string(length))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def database(url: str, default_file: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(default_file)}
    if url:
        try:
            config = dict(dj_database_url.parse(url))
        except ValueError:
            # The address is not repeated, as it may hold a password.
            raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.") from None
    if config["ENGINE"].endswith("sqlite3"):
        # IMMEDIATE makes a second writer wait its turn; otherwise it fails with "database is locked".
        options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"}
    else:
        # Without these, a connection to a server that has vanished holds its thread for a quarter of an hour.
        options = {"connect_timeout": 3, "tcp_user_timeout": 5000, "keepalives_idle": 5, "keepalives_interval": 1}
    return config | {"OPTIONS": options | config.get("OPTIONS", {}), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
