"""A set's stages are functions of plain values, and run again only when one of those has changed."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from pipeline import night, task
from pipeline.decks.values import PlayedDecks
from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world
from pipeline.errors import GateFailedError
from pipeline.home import Home
from pipeline.settings import CalibrationSettings, Override, Section, SetSettings, Settings
from pipeline.stages.analyses import archetypes, decks, rarity, realism
from pipeline.stages.assemble import assemble
from pipeline.stages.calibrate import calibrate, diagnose
from pipeline.stages.check import check
from pipeline.stages.cohort import Games
from pipeline.stages.config import FitConfig, OverridesConfig, PriorConfig
from pipeline.stages.exports import exports, for_export
from pipeline.stages.fit import Donors, fit, personalities, prior
from pipeline.stages.overrides import overrides
from pipeline.stages.priors import PriorFiles
from pipeline.warehouse.cohort import Cohort
from pipeline.warehouse.cohort_summary import CohortSummary
from tests.homes import SET, add_logs, configure, copy_home, live_run, rows, update

pytestmark = pytest.mark.slow

WORLD = invent_world(per_color=12)
LOOP = CalibrationSettings(pods=300)
PRIORS = PriorFiles().read(WORLD.cards)


def cohort_of(drafts):
    no_cards = np.zeros((0, 0), np.int16)
    return Cohort(
        set_code=SET,
        cards=WORLD.cards,
        drafts=drafts,
        draft_ids=tuple(map(str, range(len(drafts)))),
        is_holdout=np.arange(len(drafts)) % 10 == 0,
        days=np.full(len(drafts), np.nan),
        summary=CohortSummary(skilled=len(drafts)),
        is_cube=False,
        games_in_hand=np.zeros(len(WORLD.cards), int),
        wins_in_hand=np.zeros(len(WORLD.cards), int),
        played=PlayedDecks(no_cards, *np.zeros((6, 0), int)),
    )


@pytest.fixture(scope="module")
def drafts():
    return WORLD.drafts(1000, seed=0, among=WORLD.crowd)


@pytest.fixture(scope="module")
def beliefs(drafts):
    return prior(PRIORS, drafts.shape, False, Donors(), PriorConfig())


@pytest.fixture(scope="module")
def found(drafts, beliefs):
    return fit(cohort_of(drafts[:900]), PRIORS, beliefs, FitConfig())


def test_each_stage_of_a_set_takes_plain_values_and_no_home(drafts, found):
    cohort = cohort_of(drafts[:900])
    fitted = personalities(found, LOOP)
    pod = calibrate(fitted, "skilled", LOOP)
    diagnostics = diagnose(fitted, pod, LOOP, commitment=0.8)
    run = assemble(cohort, PRIORS, Donors(), "", fitted, [pod], [diagnostics])
    run = check(run, cohort, fitted, [pod], None, (), force=False)
    assert run.failed_gates == []
    assert run.record.apn_rmse < run.record.apn_rmse_before

    no_cards = cohort.played.cards
    games = Games(cohort.played, no_cards, no_cards)
    for analysis in (
        rarity(fitted, pod, LOOP),
        archetypes(fitted),
        decks(fitted, [pod], games, LOOP),
        realism(fitted, [pod], LOOP),
    ):
        run = analysis.added_to(run)
    assert {"classifier_auc", "deck_creatures"} <= set(run.tables["checks"]["name"])
    assert run.tables["ratings"]["rarity_adjustment"].max() > 0

    names = [card.name for card in WORLD.cards]
    pinned = OverridesConfig(cards={"Brass Compass": Override(pin=9)})
    run = overrides(run, pinned, (), LOOP).with_record(settings={"set": {}})
    assert run.published.bot().ratings.rating[names.index("Brass Compass")] == 9
    assert run.tables["ratings"].filter(card="Brass Compass")["rating_se"].to_list() == [None]
    exported = exports(for_export(run, LOOP), "forge")
    assert spearmanr(exported, -run.baseline.apn).statistic > 0.7

    with pytest.raises(GateFailedError, match="did not converge"):
        check(run, cohort, replace(fitted, has_converged=False), [pod], None, (), force=False)


def test_a_fit_stands_while_new_drafts_move_nothing_by_its_error(drafts, beliefs, found):
    more = cohort_of(drafts[:903])
    assert fit(more, PRIORS, beliefs, FitConfig(), start=found) is found
    afresh = fit(more, PRIORS, beliefs, FitConfig())
    moves = afresh.fitted.bot.ratings.rating - found.fitted.bot.ratings.rating
    assert (abs(moves) < found.errors.rating).all()


def test_the_step_that_new_drafts_call_for_is_the_one_that_a_fit_takes(drafts, beliefs, found):
    added = drafts[900:][np.arange(100) % 10 != 0]
    steps = found.errors.rating_steps([added], beliefs, found.season.fit.bot)
    refitted = fit(cohort_of(drafts), PRIORS, beliefs, FitConfig(), start=found)
    moves = refitted.fitted.bot.ratings.rating - found.fitted.bot.ratings.rating
    assert np.corrcoef(steps, moves)[0, 1] > 0.6


@pytest.mark.parametrize(
    "change", ["many more", "one fewer", "a few unlike the rest", "another prior", "cold"]
)
def test_any_other_change_is_fitted(drafts, beliefs, found, change):
    config = FitConfig(warm_start=change != "cold")
    count = {"many more": 1000, "one fewer": 899, "a few unlike the rest": 930}.get(change, 903)
    some = drafts[np.arange(count)]
    if change == "a few unlike the rest":
        worst_first = np.append(-found.fitted.bot.ratings.rating, -np.inf)[some.packs[900:]].argmax(2)
        some.picks[900:] = np.take_along_axis(some.packs[900:], worst_first[..., None], 2)[..., 0]
    if change == "another prior":
        beliefs = replace(beliefs, mean=beliefs.mean.shifted(0.1))
    assert fit(cohort_of(some), PRIORS, beliefs, config, start=found) is not found


def test_a_card_that_the_loop_cannot_move_keeps_nothing_of_an_earlier_fit(found):
    unopened = WORLD.names.index("Brass Compass")
    other = WORLD.names.index("Brass Kettle")
    boosters = found.fitted.boosters
    packs = tuple(np.where(each == unopened, other, each) for each in boosters.by_round)
    config = CalibrationSettings(pods=300, personalities=False, max_rounds=3)

    def with_shift(shift):
        bot = found.fitted.bot.shifted(shift * (np.arange(len(WORLD.cards)) == unopened))
        fitted = replace(found.fitted, bot=bot, boosters=replace(boosters, by_round=packs))
        return personalities(replace(found, fitted=fitted), config)

    earlier = calibrate(with_shift(5), "skilled", config)
    start = replace(earlier, loop=replace(earlier.loop, has_converged=True))
    rating = calibrate(with_shift(0), "skilled", config, start=start).loop.bot.ratings.rating
    assert rating[unopened] == pytest.approx(found.fitted.bot.ratings.rating[unopened])


ANALYSES = {"rarity", "archetypes", "decks", "realism"}
RUN = {"assemble", "check", "overrides"}
LOOPS = {"calibrate", "diagnose", "rarity", "decks", "realism", *RUN}
PERSONALITIES = {"personalities", *LOOPS, *ANALYSES}
FIT = {"fit", *PERSONALITIES}
PRIOR = {"prior", *FIT}
NONE = set()

# Each key of draftcal.toml, with a new value and the stages that then run again. A key that chooses drafts runs none if
# it chooses the same ones. DEMO's drafts are all Premier drafts from 17Lands, of skilled drafters and of the crowd.
CHANGES = {
    "cohort.min_games": (1000, FIT),
    "cohort.min_win_rate": (0.7, FIT),
    "cohort.ranks": (["mythic", "diamond", "platinum"], FIT),
    "cohort.event_types": (["PremierDraft"], NONE),
    "cohort.sources": (["17lands"], NONE),
    "cohort.since": ("2000-01-01", NONE),
    "cohort.until": ("2100-01-01", NONE),
    "cohort.last_days": (20, FIT),
    "cohort.include_bot_drafts": (True, NONE),
    "cohort.include_auto_picks": (True, NONE),
    "cohort.enough_drafts": (10, FIT),
    "cohort.commitment": (0.7, {"diagnose", "check", "overrides"}),
    "screening.enabled": (False, NONE),
    "screening.keep": (["*.gz"], NONE),
    "cards.aliases": ({"A Card of Another Set": "Its Other Name"}, NONE),
    "cards.max_unknown_share": (0.5, NONE),
    "download.sets": ([SET], NONE),
    "download.events": (["TradDraft"], NONE),
    "download.games": (False, NONE),
    "download.seventeenlands_url": ("http://127.0.0.1:1", NONE),
    "download.scryfall_url": ("http://127.0.0.1:1", NONE),
    "calibration.model": ("core", PRIOR),
    "calibration.seed": (1, PERSONALITIES),
    "calibration.pods": (120, PERSONALITIES),
    "calibration.max_rounds": (50, LOOPS),
    "calibration.gain": (0.5, LOOPS),
    "calibration.personalities": (True, PERSONALITIES),
    "calibration.rails": (False, PERSONALITIES),
    "calibration.field_pod": (True, LOOPS - {"rarity"}),
    "calibration.warm_start": (False, FIT),
    "calibration.half_life_days": (7, FIT),
    "calibration.threads": (1, NONE),
    "release.keep": (3, NONE),
    "release.exports": (["forge"], {"overrides", "exports"}),
    "release.stale_after_hours": (1, NONE),
    "release.max_draft_age_days": (1, NONE),
    "nightly.dask_scheduler": ("tcp://127.0.0.1:1", NONE),
    "nightly.notify": (["json://127.0.0.1:1"], NONE),
    "personalities": ({"greedy": {"rare_drafting": 2}}, NONE),
    "sets.OTHER.drafts_from": (SET, NONE),
    "sets.DEMO.cohort": ({"enough_drafts": 10}, FIT),
    "sets.DEMO.weights_from": ("DONOR", PRIOR),
    "sets.DEMO.ratings_from": ("DONOR", PRIOR),
    "sets.DEMO.max_draft_age_days": (1, NONE),
    "sets.DEMO.half_life_days": (7, FIT),
    "sets.DEMO.seats": (8, PRIOR),
    "sets.DEMO.pack_size": (14, PRIOR),
    "sets.DEMO.cards_per_pick": (1, PRIOR),
    "sets.DEMO.rounds": (3, PRIOR),
    "sets.DEMO.boosters": ("boosters.json", PRIOR),
    "sets.DEMO.open_rates": ({"Brass Compass": 0.5}, PRIOR),
    "sets.DEMO.optimise": (0.5, {"overrides"}),
    "sets.DEMO.cards": ({"Brass Compass": {"nudge": 1}}, {"overrides"}),
    "sets.DEMO.pairs": ({"WU": {"nudge": 1}}, {"overrides"}),
    "sets.DEMO.roles": ({"Brass Compass": ["removal"]}, PRIOR),
    "sets.DEMO.archetypes": ({"Brass": {"colors": "WU", "key_cards": ["Brass Compass"]}}, PRIOR),
}


BOOSTERS = {
    "data": {
        "cards": [{"uuid": name, "name": name} for name in WORLD.names],
        "booster": {
            "draft": {
                "boosters": [{"contents": {"all": 14}, "weight": 1}],
                "sheets": {"all": {"cards": dict.fromkeys(WORLD.names, 1)}},
            }
        },
    }
}


def settings_with(key="calibration.pods", value=100):
    tables = {"calibration": {"pods": 100, "field_pod": False, "personalities": False}}
    *sections, name = key.split(".")
    table = tables
    for section in sections:
        table = table.setdefault(section, {})
    table[name] = value
    return Settings.model_validate(tables)


def stages_run(home, settings, monkeypatch, set_code=SET):
    """Calibrate a set under these settings, and give the stages that ran and did not reuse their results."""
    ran = set()
    store = task._store

    def noting(path, key, value):
        ran.add(path.name.split()[0])
        return store(path, key, value)

    monkeypatch.setattr(task, "_store", noting)
    monkeypatch.setattr(night, "load_settings", lambda _: settings)
    for stage in ("pick_stats", "pair_values", "publish"):  # the home's own stages, which only take time here
        monkeypatch.setattr(night, stage, lambda *_: None)
    (result,) = night.run_night(home, night.NightOptions(sets=[set_code], force=True)).sets
    assert result.failure is None
    return ran - {"cohort", "data"}


@pytest.fixture(scope="module")
def small_home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("small"))
    write_logs(home.raw, WORLD, skilled=20, crowd=10, mtgo=0)
    write_logs(home.raw, invent_world("DONOR", per_color=12), skilled=10, crowd=0, mtgo=0, seed=1)
    (home.root / "boosters.json").write_text(json.dumps(BOOSTERS))
    night.run_night(home, night.NightOptions(paths=()))
    for set_code in (SET, "DONOR"):
        with pytest.MonkeyPatch.context() as monkeypatch:
            stages_run(home, settings_with(), monkeypatch, set_code)
    return home


def test_the_table_has_every_key():
    keys = {f"sets.{name}" for name in SetSettings.model_fields}
    for section, declared in Settings.model_fields.items():
        if isinstance(declared.default, Section):
            keys |= {f"{section}.{name}" for name in type(declared.default).model_fields}
    listed = {key.replace(".DEMO", "").replace(".OTHER", "") for key in CHANGES}
    assert listed == keys | {"personalities"}


@pytest.mark.parametrize("key", CHANGES)
def test_a_setting_runs_only_the_stages_that_use_it(small_home, tmp_path, monkeypatch, key):
    value, expected = CHANGES[key]
    home = copy_home(small_home, tmp_path)
    assert stages_run(home, settings_with(key, value), monkeypatch) == expected


def test_an_alias_that_the_sets_overrides_use_is_followed(small_home, tmp_path, monkeypatch):
    home = copy_home(small_home, tmp_path)
    settings = settings_with("sets.DEMO.cards", {"Brass Compass": {"nudge": 1}})
    assert stages_run(home, settings, monkeypatch) == {"overrides"}
    settings = settings_with("sets.DEMO.cards", {"The Compass": {"nudge": 1}})
    cards = settings.cards.model_copy(update={"aliases": {"The Compass": "Brass Compass"}})
    assert stages_run(home, settings.model_copy(update={"cards": cards}), monkeypatch) == NONE


def ratings_csv(home):
    return (home.published(SET) / "ratings.csv").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("logs"))
    add_logs(home, drafts=150, seed=1)
    add_logs(home, drafts=150, seed=2)
    return sorted(home.raw.iterdir())


def home_of(folder, *nights):
    home = Home(folder)
    configure(home)
    home.settings_file.write_text(home.settings_file.read_text().replace("pods = 300", "pods = 1000"))
    home.raw.mkdir(parents=True)
    for files in nights:
        for path in files:
            shutil.copy(path, home.raw / f"{len([*home.raw.iterdir()])}-{path.name}")
        assert update(home).outcome == "published"
    return home


@pytest.fixture(scope="module")
def in_one_night(logs, tmp_path_factory):
    return home_of(tmp_path_factory.mktemp("one-night"), logs)


def test_the_order_of_the_files_changes_no_rating(logs, in_one_night, tmp_path):
    assert ratings_csv(home_of(tmp_path, logs[::-1])) == ratings_csv(in_one_night)


def test_two_nights_give_each_rating_within_its_error_of_one_nights(logs, in_one_night, tmp_path):
    in_two = home_of(tmp_path, logs[:-1], logs[-1:])
    ratings = {row["card"]: float(row["rating"]) for row in csv.DictReader(ratings_csv(in_two).splitlines())}
    for row in csv.DictReader(ratings_csv(in_one_night).splitlines()):
        assert ratings[row["card"]] == pytest.approx(float(row["rating"]), abs=float(row["rating_se"])), row[
            "card"
        ]


def test_a_night_whose_fit_stands_counts_its_drafts_and_redoes_no_analysis_or_export(own_home, monkeypatch):
    configure(own_home, rest="[release]\nexports = ['forge']")
    add_logs(own_home, drafts=800, seed=1)
    before = update(own_home).record
    ratings = rows(own_home, "SELECT card, rating FROM ratings ORDER BY ALL")
    monkeypatch.setattr(
        "pipeline.exports.calibrator.calibrate_order", lambda *_: pytest.fail("it was exported again")
    )
    for name in ("rarity_adjustment", "suggest_archetypes", "build_deck", "exploit_checks"):
        monkeypatch.setattr(
            f"pipeline.stages.analyses.{name}", lambda *_: pytest.fail("it was analysed again")
        )

    add_logs(own_home, drafts=2, seed=2)
    after = update(own_home).record
    assert after.training_drafts + after.holdout_drafts == 1002
    assert after.drafts_at_last_fit == before.training_drafts
    assert after.parent_run_id == before.run_id
    assert after.forward_drafts == 2
    assert rows(own_home, "SELECT card, rating FROM ratings ORDER BY ALL") == ratings
    assert live_run(own_home) in (own_home.published(SET) / "exports" / "demo.rnk").read_text()
