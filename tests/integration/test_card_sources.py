"""Which source gives each of a card's facts, and which cards a set has."""

import json
import re
from dataclasses import replace

import polars as pl
import pytest

from pipeline.cards.card import Card
from pipeline.demo.files import card_object, write_cards, write_logs
from pipeline.home import Home
from pipeline.warehouse.database import query
from tests.bots import WORLD
from tests.homes import SET, configure, load, rows, update
from tests.logs import NAMES, random_pod
from tests.unit.seventeenlands_files import file_of, rows_of
from tests.warehouses import CARDS, Warehouse

pytestmark = pytest.mark.slow

POD = random_pod(cards=20)
HERON = Card(
    "Salt Heron", "uncommon", "R", "{1}{R}", 2, "Creature — Bird", "", "GEN", "7", "real", "Salt Heron"
)
HERON = replace(HERON, color_identity="R", power="2", toughness="1")
REAL = replace(CARDS[4], type_line="Instant", oracle_text="Destroy target creature.", full_name=NAMES[4])


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path / "home")


def facts(warehouse, set_code, name):
    return next(card for card in warehouse.cohort(set_code).cards if card.name == name)


def plain_list(*more):
    return "\n".join(f"1 {name}" for name in (*NAMES[:20], *more))


def custom_list(*entries):
    return "\n".join(["[CustomCards]", json.dumps(entries), "[Cube]", *NAMES[:20]])


def test_a_custom_card_is_its_own_list_s_alone(warehouse):
    bird = {"name": REAL.name, "mana_cost": "W", "type": "Creature", "subtypes": ["Bird"]}
    warehouse.add_cards([*CARDS[:4], REAL, *CARDS[5:]])
    warehouse.ingest()
    warehouse.ingest(warehouse.add("mine.txt", custom_list(bird)), cube="MINE")
    warehouse.ingest(warehouse.add("yours.txt", plain_list()), cube="YOURS")
    own = Card(REAL.name, "rare", "W", "{W}", 1, "Creature — Bird", full_name=REAL.name, color_identity="W")
    assert facts(warehouse, "MINE", REAL.name) == own
    assert facts(warehouse, "YOURS", REAL.name) == REAL
    assert facts(warehouse, "GEN", REAL.name) == REAL


def test_a_custom_card_counts_towards_its_own_colours_in_its_own_cube(warehouse):
    white = [{"name": name, "mana_cost": "{W}{U}", "type": "Enchantment"} for name in NAMES[:20]]
    warehouse.add_cards([replace(card, mana_cost="{B}{R}") for card in CARDS])
    warehouse.add_17lands("public", POD[:2])
    warehouse.ingest()
    logs = warehouse.add_17lands("night", POD[2:4], set_code="CUBE")
    warehouse.ingest(warehouse.add("mine.txt", custom_list(*white)), logs, cube="MINE")
    pairs = warehouse.rows("SELECT DISTINCT set_code, pair FROM drafts ORDER BY ALL")
    assert pairs == [("GEN", "BR"), ("MINE", "WU")]


def test_an_entry_for_a_real_card_changes_only_what_it_states(warehouse):
    restated = {"name": REAL.name, "mana_cost": REAL.mana_cost, "type": "Instant", "rating": 3}
    cheaper = {"name": NAMES[5], "mana_cost": "{W}"}
    other = replace(REAL, name=NAMES[5], full_name=NAMES[5])
    cards = warehouse.add_cards([REAL, other])
    warehouse.ingest(cards, warehouse.add("mine.txt", custom_list(restated, cheaper)), cube="MINE")
    changed = replace(other, mana_cost="{W}", mana_value=1, colors="W", color_identity="W")
    assert facts(warehouse, "MINE", REAL.name) == REAL
    assert facts(warehouse, "MINE", NAMES[5]) == changed


def test_a_real_card_comes_before_a_playtest_card_except_in_that_card_s_own_set(warehouse):
    playtest = Card(HERON.name, "rare", "U", "{3}{U}", 4, "Sorcery", "Name a bird.", "FUN", "1", "joke")
    warehouse.add_cards([HERON])
    warehouse.ingest()
    jokes = warehouse.add("jokes.json", json.dumps([card_object(playtest) | {"promo_types": ["playtest"]}]))
    warehouse.ingest(jokes, warehouse.add("mine.txt", plain_list(HERON.name)), cube="MINE")
    assert facts(warehouse, "MINE", HERON.name) == HERON
    assert facts(warehouse, "FUN", HERON.name).mana_cost == "{3}{U}"


def test_a_file_that_leaves_facts_out_takes_none_away(warehouse):
    rock = Card(
        "Rock", "rare", "", "{2}", 2, "Artifact", "{T}: Add {G}.", "GEN", "8", "rock", "Rock", "G", "G"
    )
    warehouse.add_cards([HERON, rock])
    warehouse.ingest()
    trimmed = [{"name": card.name, "set": "gen", "type_line": card.type_line} for card in (HERON, rock)]
    warehouse.add("trimmed.json", json.dumps(trimmed))
    warehouse.add("cards.csv", "id,expansion,name,rarity,color_identity,types\n1,GEN,Rock,rare,G,Artifact\n")
    warehouse.ingest()
    assert warehouse.cohort().cards == (rock, HERON)


@pytest.mark.parametrize("in_boosters", [["default"], []], ids=["released", "not yet out"])
def test_a_set_lacks_the_cards_that_come_only_in_decks(warehouse, in_boosters):
    cards = [
        {"name": name, "type": "Creature", "boosterTypes": in_boosters if name in NAMES[:40] else ["deck"]}
        for name in NAMES[:43]
    ]
    warehouse.add("set.json", json.dumps({"data": {"code": "GEN", "cards": cards}}))
    warehouse.ingest()
    assert [card.name for card in warehouse.cohort().cards] == sorted(NAMES[:40])


def test_a_few_drafts_change_no_fact_of_a_set_that_was_rated_from_its_card_table(tmp_path):
    home = Home(tmp_path)
    configure(home)
    *own, guest = (card for card in WORLD.cards if not card.is_basic_land)
    write_cards(home.raw / "set.json", own)
    write_cards(home.raw / "guests.json", [replace(guest, printing_set="OLD")])
    rating = dict(zip(WORLD.names, WORLD.skilled.ratings.rating.tolist(), strict=True))
    names = sorted((card.name for card in (*own, guest)), key=rating.get, reverse=True)
    table = pl.DataFrame({"Name": names, "ATA": [2 + 11 * rank / len(names) for rank in range(len(names))]})
    table.write_csv(tmp_path / "table.csv")
    assert update(home, priors=[tmp_path / "table.csv"]).outcome == "published"
    sql = "SELECT cards.* FROM ratings JOIN cards USING (set_code, card) ORDER BY card"
    before = rows(home, sql)
    assert len(before) == len(names)

    write_logs(tmp_path / "logs", WORLD, skilled=3, crowd=0, mtgo=0)
    next((tmp_path / "logs").glob("*.gz")).rename(home.raw / "drafts.csv.gz")
    load(home)
    assert rows(home, f"SELECT count(*) FROM drafts WHERE set_code = '{SET}'") == [(3,)]
    assert rows(home, sql) == before


def test_a_17lands_file_saved_by_r_gives_the_same_cards_and_picks(warehouse):
    pod = random_pod(cards=60)[:1]
    warehouse.add_cards()
    clean = warehouse.add_17lands("clean", pod)
    warehouse.ingest()
    expected = warehouse.answers()
    header, *body = rows_of(clean.read_bytes())
    dotted = [re.sub(r"\W", ".", name) for name in header]
    numbered = [[number, *(cell or "NA" for cell in row)] for number, row in enumerate(body, 1)]
    warehouse.unload(clean)
    warehouse.add("by_r.csv", file_of([["", *dotted], *numbered]))
    warehouse.ingest()
    assert warehouse.answers() == expected


def as_an_earlier_reader_left_it(connection):
    connection.execute("""
        UPDATE files SET readers = ['cube-list 1'] WHERE file_id IN (SELECT file_id FROM list_entries);
        UPDATE printings SET source = 'log' WHERE source = 'custom';
        ALTER TABLE printings DROP COLUMN is_joke;
        ALTER TABLE printings DROP COLUMN is_deck_only;
    """)
    connection.execute(query("migrations/005_card_sources"))


def test_a_stored_list_gets_its_custom_cards_without_its_file(warehouse, caplog):
    bird = {"name": REAL.name, "mana_cost": "{W}", "type": "Creature"}
    mine = warehouse.add("mine.txt", custom_list(bird))
    warehouse.ingest(warehouse.add_cards([REAL]), mine, cube="MINE")
    mine.unlink()
    warehouse.call(as_an_earlier_reader_left_it)
    warehouse.ingest()
    assert facts(warehouse, "MINE", REAL.name).mana_cost == "{W}"
    assert "Run `draftcal ingest mine.txt --cube MINE` again" in caplog.text


def test_a_stored_list_that_is_refused_on_a_new_reading_is_kept(warehouse, monkeypatch):
    warehouse.ingest(warehouse.add("mine.txt", plain_list()), cube="MINE")
    warehouse.call(as_an_earlier_reader_left_it)
    monkeypatch.setattr("pipeline.cards.cube_list.FEWEST_CARDS", 21)
    result = warehouse.ingest()
    assert len(result.refusals) == 1
    assert result.cards_by_list == {"MINE": 20}
