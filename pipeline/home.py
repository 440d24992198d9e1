"""Where everything lives under a draftcal home."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

SITE = "site"  # a folder of each release, beside the sets' folders


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Home":
        return cls(Path(folder).expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.root / "draftcal.toml"

    @property
    def raw(self) -> Path:
        """Logs and card files. Downloads are added here; nothing else is ever changed."""
        return self.root / "data" / "raw"

    @property
    def processed(self) -> Path:
        return self.root / "data" / "processed"

    @property
    def warehouse(self) -> Path:
        return self.processed / "warehouse.duckdb"

    @property
    def staging(self) -> Path:
        """Files that readers wrote for the loader, keyed by the source file's hash."""
        return self.processed / "staging"

    @property
    def stages(self) -> Path:
        """Each set's latest result of each stage, and the collected runs. It can be deleted."""
        return self.processed / "stages"

    @property
    def priors(self) -> Path:
        return self.processed / "priors"

    @property
    def runs(self) -> Path:
        return self.processed / "runs"

    @property
    def history(self) -> Path:
        """The record and tables of every run, which outlive the run's folder."""
        return self.processed / "history"

    @property
    def releases(self) -> Path:
        return self.processed / "releases"

    @property
    def current(self) -> Path:
        """A link to the newest release."""
        return self.processed / "current"

    @property
    def database(self) -> Path:
        """The database that analysts query."""
        return self.current / "draftcal.duckdb"

    @property
    def prefect(self) -> Path:
        return self.root / "data" / "prefect"

    @property
    def demo_notice(self) -> Path:
        """The file that marks a home as the demo's."""
        return self.root / "GENERATED.txt"

    @property
    def outputs(self) -> Path:
        """An empty file for each deck list or export that a command wrote, named by its hash."""
        return self.processed / "outputs"

    @property
    def matches(self) -> Path:
        """The games played so far of each match that was stopped. It can be deleted."""
        return self.processed / "matches"

    @property
    def managed(self) -> tuple[Path, ...]:
        """The files and folders that no output of a command may replace or add to."""
        files = (self.settings_file, self.demo_notice, self.warehouse)
        results = (self.staging, self.stages, self.runs, self.history, self.releases, self.current)
        return (*files, *results, self.priors, self.prefect, self.outputs, self.matches)

    def published(self, set_code: str) -> Path:
        """Give the set's folder in the current release."""
        return self.current / folder_name(set_code)


def folder_name(set_code: str) -> str:
    """Turn a set code into one harmless path component. Codes come from logs, so they can hold anything."""
    name = quote(set_code, safe="").replace(".", "%2E")
    is_device = sys.platform == "win32" and re.fullmatch(r"CON|PRN|AUX|NUL|(COM|LPT)\d", name.upper())
    is_site = (
        name if sys.platform == "linux" else name.lower()
    ) == SITE  # other systems' folders ignore case
    return f"%{ord(name[0]):02X}{name[1:]}" if is_device or is_site else name


def sets_in(set_code: str, is_one_set: bool = False) -> tuple[str, ...]:
    """List the sets whose packs a draft opens. A draft of several is coded by its rounds, as EMN-EMN-SOI.

    A cube's name can look like such a code, so a caller that knows better says `is_one_set`.
    """
    if is_one_set or not re.fullmatch(r"[A-Z0-9]{2,5}(-[A-Z0-9]{2,5})+", set_code):
        return (set_code,)
    return tuple(dict.fromkeys(set_code.split("-")))
