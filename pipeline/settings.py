"""draftcal.toml: every setting, its default and its limits."""

import datetime as dt
import difflib
import reprlib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipeline.choices import ExportFormat
from pipeline.errors import SettingsError
from pipeline.text.decode import decode
from pipeline.text.values import parse_set_code

MAX_BYTES = 1 << 20
MAX_DOTS = 1000  # on one line; the parser's time grows with the square of a key's depth

Pod = Literal["skilled", "field"]
Difficulty = Literal["easy", "normal", "hard"]
HalfLife = Annotated[float, Field(ge=0.1, le=100_000)] | Literal["auto", "none"]
Role = Literal["creature", "removal", "trick", "draw", "counter", "ramp"]
Share = Annotated[float, Field(ge=0, le=1)]
SetCode = Annotated[str, Field(min_length=1), AfterValidator(parse_set_code)]
Trait = Annotated[float, Field(ge=-10, le=10)]


def _in_wubrg_order(colors: str) -> str:
    ordered = "".join(color for color in "WUBRG" if color in colors.upper())
    if not colors or len(ordered) != len(colors):
        raise ValueError("expected distinct letters of WUBRG, such as 'WU'")
    return ordered


Colors = Annotated[str, AfterValidator(_in_wubrg_order)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        keys = table if isinstance(table, dict) else ()
        for key in keys:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key[:80]}'; {did_you_mean(key[:80], cls.model_fields)}")
        return table

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_flags_as_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("expected a number or a text, not true or false")
        return value


class CohortSettings(Section):
    """Whom the bots imitate. An empty list allows everything."""

    min_games: int = Field(default=10, ge=0, lt=2**31)
    min_win_rate: Share = 0.6
    ranks: tuple[str, ...] = ()
    event_types: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    since: dt.date | None = None
    until: dt.date | None = None
    last_days: int | None = Field(default=None, ge=1, lt=2**63)
    include_bot_drafts: bool = False
    include_auto_picks: bool = False
    enough_drafts: int = Field(default=1000, ge=0, lt=2**63)
    commitment: float = Field(default=0.8, gt=0, le=1)

    @model_validator(mode="after")
    def _dates_are_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("'since' is after 'until'")
        return self


class ScreeningSettings(Section):
    """Which drafts may be kept out, for not looking human or for steering a set."""

    enabled: bool = True
    keep: tuple[str, ...] = ()


class CardSettings(Section):
    aliases: dict[str, str] = {}
    max_unknown_share: Share = 0.02


class DownloadSettings(Section):
    sets: tuple[SetCode, ...] = ()
    events: tuple[str, ...] = ("PremierDraft",)
    games: bool = True
    seventeenlands_url: str = "https://17lands-public.s3.amazonaws.com/analysis_data"
    scryfall_url: str = "https://api.scryfall.com"


class SimulationSettings(Section):
    """The keys of [calibration] that bear on any drafting of pods. The classes below add those of one stage each."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    pods: int = Field(default=20_000, ge=100, le=2_000_000)
    threads: int | None = Field(default=None, ge=1, le=4096, exclude=True)  # it changes no result

    @classmethod
    def part_of(cls, whole: "CalibrationSettings") -> Self:
        """Give the keys of [calibration] that this class has."""
        return cls(**{key: getattr(whole, key) for key in cls.model_fields})


class PopulationSettings(SimulationSettings):
    personalities: bool = True
    rails: bool = True


class LoopSettings(SimulationSettings):
    max_rounds: int = Field(default=40, ge=1, le=1_000_000)
    gain: float = Field(default=0.6, gt=0, le=1)
    warm_start: bool = True


class TableLoopSettings(PopulationSettings, LoopSettings):
    """The keys that a card table's own loop uses, from which a fit's prior comes."""


class CalibrationSettings(TableLoopSettings):
    model: Literal["full", "core"] = "full"
    field_pod: bool = True
    half_life_days: HalfLife = "auto"


class ReleaseSettings(Section):
    keep: int = Field(default=5, ge=2)
    exports: tuple[ExportFormat, ...] = ()
    stale_after_hours: float = Field(default=36, gt=0)
    max_draft_age_days: float | None = Field(default=None, gt=0)


class NightlySettings(Section):
    dask_scheduler: str | None = None
    notify: tuple[SecretStr, ...] = ()  # Apprise URLs, which hold tokens


class PersonalitySettings(Section):
    """A hand-written personality. Traits are in standard deviations of the humans' spread."""

    forces: Colors | None = None
    colors: dict[Colors, Trait] = {}
    card_values: Trait = 0
    speculation: Trait = 0
    roles: Trait = 0
    curve: Trait = 0
    signals_received: Trait = 0
    signals_given: Trait = 0
    stubbornness: Trait = 0
    commitment: Trait = 0
    rare_drafting: Trait = 0
    fixing: Trait = 0


class Override(Section):
    """Fix a value (`pin`) or add to it (`nudge`)."""

    pin: float | None = Field(default=None, ge=-100, le=100)
    nudge: float | None = Field(default=None, ge=-100, le=100)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.pin is None) == (self.nudge is None):
            raise ValueError("give exactly one of 'pin' and 'nudge'")
        return self


class ArchetypeSettings(Section):
    colors: Colors
    key_cards: tuple[str, ...] = Field(min_length=1)


class SetSettings(Section):
    drafts_from: SetCode | None = None  # makes this a second calibration of that set
    cohort: CohortSettings = CohortSettings()  # only the keys that are written count
    weights_from: SetCode | None = None
    ratings_from: SetCode | None = None
    max_draft_age_days: float | None = Field(default=None, gt=0)
    half_life_days: HalfLife | None = None
    seats: int | None = Field(default=None, ge=2, le=16)
    pack_size: int | None = Field(default=None, ge=2, le=40)
    cards_per_pick: int | None = Field(default=None, ge=1, le=2)
    rounds: int | None = Field(default=None, ge=1, le=12)
    boosters: str | None = None
    open_rates: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    optimise: Share = 0.0
    cards: dict[str, Override] = {}
    pairs: dict[Colors, Override] = {}
    roles: dict[str, tuple[Role, ...]] = {}
    archetypes: dict[str, ArchetypeSettings] = {}

    @property
    def shape(self) -> dict[str, int]:
        """Give what is stated of the draft's shape, under the names that the tables use."""
        stated = self.model_dump(include={"pack_size", "rounds", "cards_per_pick"}) | {"pod_size": self.seats}
        return {name: value for name, value in stated.items() if value}


class Settings(Section):
    cohort: CohortSettings = CohortSettings()
    screening: ScreeningSettings = ScreeningSettings()
    cards: CardSettings = CardSettings()
    download: DownloadSettings = DownloadSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    release: ReleaseSettings = ReleaseSettings()
    nightly: NightlySettings = NightlySettings()
    personalities: dict[str, PersonalitySettings] = {}
    sets: dict[SetCode, SetSettings] = {}

    def for_set(self, set_code: str) -> SetSettings:
        return self.sets.get(set_code.upper(), SetSettings())

    def cohort_of(self, set_code: str) -> CohortSettings:
        """Give [cohort], with the keys of the set's own cohort in place of its."""
        return self.cohort.model_copy(update=self.for_set(set_code).cohort.model_dump(exclude_unset=True))

    def source_of(self, set_code: str) -> str:
        """Name the set whose drafts and cards a set has: itself, unless it is a second calibration."""
        return self.for_set(set_code).drafts_from or set_code

    @model_validator(mode="after")
    def _sets_fit_together(self) -> Self:
        for code, own in self.sets.items():
            if own.drafts_from and self.for_set(own.drafts_from).drafts_from:
                raise ValueError(
                    f"drafts_from of {code} names {own.drafts_from}, which has no drafts of its own. "
                    "Name the set that the logs are of"
                )
            cohort = self.cohort_of(code)
            if cohort.since and cohort.until and cohort.since > cohort.until:
                raise ValueError(f"with [sets.{code}.cohort] over [cohort], 'since' is after 'until'")
        return self


def load_settings(path: Path) -> Settings:
    """Read the settings in `path`, or give the defaults if there is no such file."""
    if not path.exists():
        return Settings()
    if path.stat().st_size > MAX_BYTES:
        raise SettingsError(f"{path} is over 1 MB, which is far more than any settings need. Check the file.")
    text = decode(path.read_bytes())
    try:
        if any(line.count(".") > MAX_DOTS for line in text.splitlines()):
            raise RecursionError
        return Settings.model_validate(tomllib.loads(text))
    except RecursionError:
        raise SettingsError(
            f"{path} is nested far more deeply than any setting is. Check the file."
        ) from None
    except ValidationError as error:
        faults = "".join(f"\n  {describe_fault(fault)}" for fault in error.errors()[:20])
        raise SettingsError(f"{path} needs mending:{faults}") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    except ValueError:
        raise SettingsError(f"{path} holds a number of thousands of digits. Mend it.") from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Name the known word that is nearest to `word`, or else list them."""
    known = sorted(known)
    near = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"did you mean '{near[0]}'?" if near else f"known: {', '.join(known) or 'none'}"


def describe_fault(fault: Any) -> str:
    where = ".".join(str(part) for part in fault["loc"] if part != "[key]") or "top level"
    found = fault["input"]
    if isinstance(found, dict) or where.startswith("nightly.notify"):
        shown = ""
    elif isinstance(found, int) and found.bit_length() > 128:
        shown = " (found a number of over 38 digits)"
    else:
        shown = f" (found {reprlib.repr(found)})"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}{shown}"
