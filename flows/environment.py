"""Puts the user's Prefect server and proxies into the environment, which every process of a run inherits."""

import os
import tomllib
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from dotenv import dotenv_values

from pipeline.errors import DraftcalError

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def export_prefect_settings() -> None:
    """Export the server's address and credentials from the files that Prefect reads, in its order."""
    dotenv = dotenv_values(".env") if Path(".env").is_file() else {}
    tables = _table("prefect.toml", "api"), _table("pyproject.toml", "tool", "prefect", "api")
    for name in ("PREFECT_HOME", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"):
        value = dotenv.get(name)
        if value:
            os.environ.setdefault(name, value)
    folder = Path(os.environ.get("PREFECT_HOME", "~/.prefect"))
    profiles = os.environ.get("PREFECT_PROFILES_PATH", folder / "profiles.toml")
    active = os.environ.get("PREFECT_PROFILE") or _table(profiles).get("active")
    profile = _table(profiles, "profiles", str(active))
    for key in ("url", "key", "auth_string"):
        name = f"PREFECT_API_{key.upper()}"
        values = (
            os.environ.get(name),
            dotenv.get(name),
            *(table.get(key) for table in tables),
            profile.get(name),
        )
        value = next(filter(None, values), None)
        if value:
            os.environ[name] = str(value)


def keep_loopback_unproxied() -> None:
    """Add loopback to `no_proxy`. Python then ignores the system's proxies, so those are exported first."""
    proxies = getproxies()
    unproxied = proxies.get("no", "")
    if unproxied == "*":
        return
    for kind in proxies.keys() & {"http", "https", "all"}:
        scheme, _, address = proxies[kind].rpartition("://")
        scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme)  # GNOME writes socks://
        if scheme.lower() not in _PROXY_SCHEMES:
            raise DraftcalError(
                f"A {scheme} proxy cannot be used. Set {kind.upper()}_PROXY to an http://, https:// or socks5:// "
                "address, or unset it."
            )
        os.environ[f"{kind}_proxy"] = f"{scheme}://{address}"
    os.environ["no_proxy"] = f"{unproxied},127.0.0.1".lstrip(",")


def _table(path: str | Path, *keys: str) -> dict[str, Any]:
    """Read a table of a TOML file; an empty one if it is missing. Prefect itself reports a damaged file."""
    try:
        table = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8"))
        for key in keys:
            table = table[key]
        return dict(table)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return {}
