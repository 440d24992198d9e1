import json
import os
import socket
from dataclasses import replace

import httpx
import numpy as np
import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.cards.card import Card
from pipeline.demo.files import card_object
from pipeline.demo.seventeenlands import write_drafts
from pipeline.download import http
from pipeline.download.session import DownloadResult, download, download_cards
from pipeline.errors import SettingsError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.logs.schema import arena_placeholder
from pipeline.night import NightOptions, run_night
from pipeline.settings import DownloadSettings, Settings
from pipeline.stages.ingest import ingest
from tests import warehouses
from tests.arena_log import Event, arena_log, draft_lines
from tests.game_files import Games, write_games
from tests.homes import configure, rows
from tests.integration.public_services import serving
from tests.logs import IDS, random_pod
from tests.unit.seventeenlands_files import random_drafts, seats
from tests.warehouses import ARENA_TABLE

DRAFTS = "draft_data_public.GEN.PremierDraft.csv.gz"
GAMES = "game_data_public.GEN.PremierDraft.csv.gz"
CARDS = "scryfall.GEN.json"
OWN = ["Up // Down", *(f"Card {number}" for number in range(200))]
NAMES = [*OWN, "Old Guest", "Paper Guest"]
DAY = 24 * 3600


def printing(name, code, rarity="common"):
    return card_object(Card(name, rarity, type_line="Instant", printing_set=code))


def draft_file(folder, count):
    write_drafts(folder / DRAFTS, random_drafts(3, DraftShape())[:count], NAMES, seats(count), "GEN")
    return (folder / DRAFTS).read_bytes()


@pytest.fixture
def services(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    deck = np.zeros((1, 40), np.int16)
    games = Games(np.array([0]), np.array([True]), deck, deck[:, :7], deck[:, :5])
    write_games(tmp_path / GAMES, games, NAMES, seats(1), "GEN")
    with serving() as services:
        services.files = {
            f"draft_data/{DRAFTS}": draft_file(tmp_path, 2),
            f"game_data/{GAMES}": (tmp_path / GAMES).read_bytes(),
            "cards/cards.csv": b"id,expansion,name\n"
            b"10,OLD,Old Guest\n500,GEN,Card 1\n510,GST,Old Guest\n900,NEW,Old Guest\n",
        }
        services.cards = [
            *(printing(name, "GEN") for name in OWN),
            printing("Old Guest", "GST", "mythic"),
            *(
                printing(name, "NEW", "uncommon")
                for name in ("Card 1", "Up // Down", "Old Guest", "Paper Guest")
            ),
        ]
        yield services


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def settings_for(url, **more):
    return Settings(
        download=DownloadSettings(seventeenlands_url=f"{url}/analysis_data", scryfall_url=url, **more)
    )


@pytest.fixture
def run(home, services):
    def run(*codes, url=services.url, **more):
        result = download(home, settings_for(url, **more), codes or ["gen"], clock=services.clock)
        assert not list(home.raw.rglob("*.part"))
        return result

    return run


def saved(home):
    return {path.name: path.read_bytes() for path in find_files([home.raw])}


def saved_sets(home, name=CARDS):
    return {card["name"]: card["set"] for card in json.loads(saved(home)[name])}


def test_a_set_brings_its_drafts_games_ids_and_cards(run, home, services):
    result = run()
    assert [path.name for path in result.changed] == ["cards.csv", DRAFTS, GAMES, CARDS]
    assert saved(home).keys() == {"cards.csv", DRAFTS, GAMES, CARDS}
    assert saved(home)[DRAFTS] == services.files[f"draft_data/{DRAFTS}"]
    assert result.warnings == ()
    assert {request.status for request in services.requests} == {200}


@pytest.mark.slow
def test_what_is_downloaded_loads_and_a_newer_copy_adds_only_its_new_drafts(run, home, services, tmp_path):
    services.files["cards/cards.csv"] = (
        b"id,expansion,name,rarity,color_identity,mana_value,types,is_booster\n"
        b"500,GEN,Card 1,common,,1,Instant,True\n"
    )
    run()
    first = ingest(home, Settings())
    assert first.files_loaded == 4
    assert first.refusals == ()
    assert first.drafts_by_set == {"GEN": 2}
    services.files[f"draft_data/{DRAFTS}"] = draft_file(tmp_path, 3)
    run()
    assert ingest(home, Settings()).drafts_by_set == {"GEN": 3}


def test_cards_are_found_by_name_in_the_printing_that_the_packs_hold(run, home):
    run()
    assert saved_sets(home) == dict.fromkeys(OWN, "gen") | {"Old Guest": "gst", "Paper Guest": "new"}


@pytest.mark.parametrize("has_etags", [True, False])
def test_a_second_run_fetches_nothing(run, services, has_etags):
    services.has_etags = has_etags
    run()
    services.requests.clear()
    result = run()
    assert result.changed == ()
    assert f"{DRAFTS} is up to date." in result.messages
    assert services.statuses("") == [304] * 3


def test_a_day_later_cards_are_asked_for_again_but_new_prices_are_no_change(run, services):
    run()
    services.requests.clear()
    services.sleep(DAY)
    assert run().changed == ()
    assert services.statuses("/cards/collection")


def test_a_replaced_or_deleted_file_is_fetched_again(run, home, services, tmp_path):
    run()
    newer = draft_file(tmp_path, 3)
    services.files[f"draft_data/{DRAFTS}"] = newer
    (home.raw / "downloads" / GAMES).unlink()
    (home.raw / "downloads" / CARDS).write_text("{")
    assert [path.name for path in run().changed] == [DRAFTS, GAMES, CARDS]
    assert saved(home)[DRAFTS] == newer


def test_before_the_drafts_are_published_cards_come_by_set_code(run, home, services):
    published = services.files
    services.files = {}
    result = run()
    (warning,) = result.warnings
    assert "no PremierDraft file of GEN" in warning
    assert "rest on card facts" in warning
    assert saved_sets(home) == dict.fromkeys(OWN, "gen")
    assert services.statuses(DRAFTS) == [403]
    assert services.statuses("/cards/search") == [200, 200]
    services.files = published
    run()
    assert saved_sets(home).keys() == set(NAMES)


def test_a_set_that_nobody_knows_is_a_message_and_stays_inside_the_folder(run, home):
    result = run("../x", "GEN")
    assert "Scryfall has no cards of ../X yet. Check the set code." in result.messages
    assert saved(home).keys() == {"cards.csv", DRAFTS, GAMES, CARDS}


def test_the_settings_choose_events_and_game_files(run, services):
    run(events=("traddraft",), games=False)
    assert [
        request.path.rpartition("/")[2] for request in services.requests if "_public" in request.path
    ] == ["draft_data_public.GEN.TradDraft.csv.gz"]


def test_no_network_is_one_message_for_each_service_and_keeps_the_files(run, home):
    run()
    before = saved(home)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run("GEN", "TWO", url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert [warning.partition(" cannot")[0] for warning in result.warnings] == [
        "No network: 17Lands",
        "No network: Scryfall",
    ]
    assert saved(home) == before


@pytest.mark.parametrize("fault", [500, 503, "cut"])
def test_a_passing_fault_is_retried(run, home, services, fault):
    services.faults[DRAFTS] = [fault] * (http.ATTEMPTS - 1)
    assert run().warnings == ()
    assert saved(home)[DRAFTS] == services.files[f"draft_data/{DRAFTS}"]
    assert np.diff([each.time for each in services.requests if DRAFTS in each.path]).tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (["cut"] * 9, "broke off"),
        ([500] * 9, "answered 500"),
        ([(200, b"<html>Sign in to the network</html>")], "not a 17Lands file"),
        ([(200, b"\x1f\x8b\x08\0\0\0\0\0\0\x03abc")], "gzip file is"),
    ],
)
def test_a_lasting_fault_keeps_the_old_copy_and_stops_nothing_else(
    run, home, services, tmp_path, faults, cause
):
    run()
    before = saved(home)
    services.files[f"draft_data/{DRAFTS}"] = draft_file(tmp_path, 3)
    services.faults[DRAFTS] = list(faults)
    services.requests = []
    result = run()
    (warning,) = result.warnings
    assert DRAFTS in warning
    assert cause in warning
    assert len(services.statuses(DRAFTS)) <= http.ATTEMPTS
    assert services.statuses(GAMES) == [304]
    assert saved(home) == before
    services.faults.clear()
    assert [path.name for path in run().changed] == [DRAFTS]


def test_a_file_with_a_bad_checksum_is_not_kept(run, home, services):
    data = services.files[f"draft_data/{DRAFTS}"]
    services.files[f"draft_data/{DRAFTS}"] = data[:-8] + bytes(4) + data[-4:]
    assert "damaged" in run().warnings[0]
    assert DRAFTS not in saved(home)


def test_a_silent_server_times_out(run, services, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", httpx.Timeout(0.1))
    services.faults["cards.csv"] = ["stall"] * http.ATTEMPTS
    assert "17Lands timed out. Try again later." in run().warnings


def test_a_429_is_waited_out(run, home, services):
    services.faults["collection"] = [429]
    assert run().warnings == ()
    assert services.statuses("collection").count(429) == 1
    assert saved_sets(home).keys() == set(NAMES)


def test_a_long_block_is_obeyed_by_not_asking_again(run, services):
    services.faults["collection"] = [(429, b"", {"Retry-After": "3600"})]
    assert run("GEN", "TWO").warnings.count("Scryfall asks for a pause of 3600 s. Try again later.") == 1
    assert services.statuses("collection") + services.statuses("search") == [429]


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"data": 3}'])
def test_an_answer_that_is_not_cards_is_a_warning(run, home, services, body):
    services.faults["collection"] = [(200, body)]
    assert run().warnings[0].startswith(f"{CARDS} was not downloaded")
    assert CARDS not in saved(home)


def test_a_next_page_elsewhere_is_not_followed(run, services):
    services.files = {}
    services.link_base = services.url.replace("http:", "https:")
    assert "does not follow" in run().warnings[-1]


def test_an_address_that_is_no_url_is_a_warning(run):
    assert "address is not a URL" in run(url="").warnings[0]


def test_cards_named_by_other_logs_are_added_and_the_unknown_are_listed(home, services):
    names = {"GEN-NEW": ["Card 2", "Paper Guest", "Misprint", arena_placeholder(7)]}
    for _ in range(2):
        result = download_cards(home, settings_for(services.url), names, clock=services.clock)
        assert saved_sets(home, "scryfall.GEN-NEW.json") == {"Card 2": "gen", "Paper Guest": "new"}
        assert "does not know 1 of GEN-NEW's cards (Misprint)" in result.warnings[0]
    assert len(services.statuses("collection")) == 3


@pytest.mark.parametrize(
    ("code", "found_in"), [("UNKNOWN", "new"), ("VINTAGE CUBE", "new"), ("ZZ", "new"), ("GN", "gen")]
)
def test_a_code_that_scryfall_would_refuse_is_not_sent(home, services, code, found_in):
    services.mtgo_codes = {"gn": "gen"}
    services.files["cards/cards.csv"] = b"id,expansion,name\n1,ARENASUP,Card 1\n"
    result = download_cards(home, settings_for(services.url), {code: ["Card 1"]}, clock=services.clock)
    assert result.warnings == ()
    assert 400 not in services.statuses("")
    assert saved_sets(home, result.changed[-1].name) == {"Card 1": found_in}


def test_a_printed_name_a_damaged_name_and_a_new_arena_id_are_found_by_a_search(home, services):
    faces = [{"name": "Hero", "printed_name": "Digital Front"}, {"name": "Back"}]
    services.cards += [
        printing("Paper Name", "GEN") | {"printed_name": "Digital Name"},
        printing("Hero // Back", "GEN") | {"card_faces": faces},
        printing("Too New", "GEN") | {"arena_id": 7},
        printing("Yew Bō", "GST"),
        printing("Theme", "GEN") | {"layout": "front_card"},
    ]
    services.files["cards/cards.csv"] += b"511,GST,Yew B?\n"
    names = ["Digital Name", "Digital Front", arena_placeholder(7), arena_placeholder(511), "Theme", "Back"]
    result = download_cards(home, settings_for(services.url), {"GEN": names}, clock=services.clock)
    assert saved_sets(home).keys() == {"Paper Name", "Hero // Back", "Too New", "Yew Bō"}
    assert "does not know 2 of GEN's cards (Back; Theme)" in result.warnings[0]


def rename(services, old, new):
    services.files = {path.replace(old, new): data for path, data in services.files.items()}


def test_a_set_with_only_pick_two_files_brings_those_unless_the_settings_name_events(run, home, services):
    rename(services, "PremierDraft", "PickTwoDraft")
    assert "no TradDraft file of GEN" in run(events=("TradDraft",)).warnings[0]
    result = run()
    assert [path.name for path in result.changed[:2]] == [
        name.replace("Premier", "PickTwo") for name in (DRAFTS, GAMES)
    ]
    assert result.warnings == ()
    assert saved_sets(home).keys() == set(NAMES)


@pytest.mark.parametrize("code", ["cube - powered", "Cube_-_Powered"])
def test_arenas_cube_is_asked_for_as_17lands_spells_it(run, home, services, code):
    rename(services, ".GEN.", ".Cube_-_Powered.")
    result = run(code)
    assert result.warnings == ()
    assert DRAFTS.replace("GEN", "Cube_-_Powered") in saved(home)
    assert saved_sets(home, result.changed[-1].name).keys() == set(NAMES)


def test_a_set_with_games_and_no_drafts_is_not_called_unpublished(run, services):
    del services.files[f"draft_data/{DRAFTS}"]
    result = run()
    assert "games of GEN but no draft file" in result.warnings[0]
    assert not any("yet" in text for text in (*result.messages, *result.warnings))


def test_a_mistyped_event_stops_the_run_unless_another_has_drafts(run):
    with pytest.raises(SettingsError, match=r"'PremeirDraft'.*did you mean 'PremierDraft'"):
        run(events=("PremeirDraft",))
    assert "did you mean 'TradDraft'" in run(events=("PremierDraft", "TradDarft")).warnings[0]


@pytest.mark.parametrize("has_etags", [True, False])
def test_a_download_goes_on_from_where_it_broke_off_even_in_a_later_run(run, home, services, has_etags):
    run()
    whole = saved(home)[DRAFTS]
    services.has_etags = has_etags
    (home.raw / "downloads" / DRAFTS).unlink()
    services.faults[DRAFTS] = ["cut"] * http.ATTEMPTS
    services.requests = []
    services.bytes_sent = 0
    assert "broke off" in run().warnings[0]
    assert DRAFTS not in saved(home)
    assert run().warnings == ()
    assert services.statuses(DRAFTS) == [200, 206, 206, 206, 206]
    assert saved(home)[DRAFTS] == whole
    assert services.bytes_sent == len(whole)
    assert not list(home.raw.rglob("*.partial*"))


@pytest.mark.parametrize(
    ("drafts", "has_ranges", "statuses"), [(3, True, [206, 200]), (1, True, [416, 200]), (2, False, [200])]
)
def test_a_download_that_cannot_be_resumed_starts_again(
    run, home, services, tmp_path, drafts, has_ranges, statuses
):
    services.faults[DRAFTS] = ["cut"] * http.ATTEMPTS
    run()
    newer = draft_file(tmp_path, drafts)
    services.files[f"draft_data/{DRAFTS}"] = newer
    services.requests = []
    services.has_ranges = has_ranges
    assert run().warnings == ()
    assert saved(home)[DRAFTS] == newer
    assert services.statuses(DRAFTS) == statuses


@pytest.mark.parametrize(("scheme", "cause"), [("socks5", "No network"), ("socks4", "must begin with")])
def test_a_proxy_that_cannot_be_used_is_a_warning_and_is_not_passed_by(
    run, services, monkeypatch, scheme, cause
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        warnings = " ".join(run().warnings)
    assert cause in warnings
    assert "secret" not in warnings
    assert services.requests == []


@pytest.mark.slow
def test_a_night_on_arena_logs_alone_ends_with_every_cards_cost_and_rules(home, services):
    services.files = {"cards/cards.csv": ARENA_TABLE.encode()}
    services.has_rate_limit = False
    services.cards = [card_object(replace(card, oracle_text="Flying")) for card in warehouses.CARDS]
    home.raw.mkdir(parents=True)
    (home.raw / "Player.log").write_text(arena_log(draft_lines(random_pod(), 0, IDS, Event())))
    urls = f'seventeenlands_url = "{services.url}/analysis_data"\nscryfall_url = "{services.url}"'
    configure(home, rest=f"[download]\n{urls}")
    run_night(home, NightOptions(paths=(), may_download=True))
    assert rows(home, "SELECT DISTINCT mana_cost[:3], oracle_text FROM cards") == [("{1}", "Flying")]


def test_with_no_sets_nothing_is_asked(home, services):
    assert download(home, settings_for(services.url), []) == DownloadResult()
    assert services.requests == []
