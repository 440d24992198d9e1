"""Faults that log readers are prone to, where the remedy needs the warehouse as well as a reader."""

import datetime as dt
import gzip
import json
import re
import zipfile

import duckdb
import pytest

from pipeline.demo.seventeenlands import Seat, write_drafts
from tests.arena_log import Event, arena_log, draft_lines, match_lines
from tests.conftest import run_draftcal
from tests.draftmancer_log import draftmancer_log
from tests.logs import IDS, NAMES, everything_in, picks_in, random_pod
from tests.mtgo_log import mtgo_log
from tests.unit.test_log_files import tarred, zipped

pytestmark = pytest.mark.slow

POD = random_pod()
HUMAN = Event()
BOTS = Event("QuickDraft_GEN_20250107", draft_id=None, course_id="course-2")


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.raw = folder / "data" / "raw"

    def ingest(self, files, check=True):
        for name, content in files.items():
            (self.raw / name).parent.mkdir(parents=True, exist_ok=True)
            (self.raw / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run_draftcal("ingest", home=self.folder, check=check)

    def query(self, sql):
        path = (self.folder / "data" / "processed" / "current" / "draftcal.duckdb").resolve()
        with duckdb.connect(path, read_only=True) as database:
            return database.sql(sql).fetchall()

    def drafts(self):
        """Each draft's picks, as `picks_in` gives them."""
        found = {}
        for draft_id, *place, card, pack in self.query(
            "SELECT draft_id, pack_number, pick_number, card, pack FROM picks"
        ):
            found.setdefault(draft_id, {})[tuple(place)] = ([card], pack and sorted(pack))
        return found


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def card_file(names=NAMES, ids=IDS):
    card = {"object": "card", "set": "gen", "rarity": "common", "type_line": "Instant", "mana_cost": "{U}"}
    return json.dumps(
        [
            card | {"name": name, "arena_id": id_, "layout": "split" if "//" in name else "normal"}
            for name, id_ in zip(names, ids, strict=False)
        ]
    )


def are_seats(drafts, *rows):
    return len(drafts) == len(rows) and all(picks_in(POD, row) in drafts.values() for row in rows)


@pytest.mark.parametrize(
    ("event", "cut"),
    [(HUMAN, 3), (HUMAN, 40), (HUMAN, 41), (BOTS, 40), (BOTS, 41)],
    ids=["before the first pick", "after a pick", "after a pack", "bots, after a pick", "bots, after a pack"],
)
def test_one_draft_spread_over_two_logs_is_one_draft(home, event, cut):
    lines = draft_lines(POD, 0, IDS, event)
    first = arena_log(lines[:cut], account=None)
    second = arena_log(lines[cut:], account=None)
    home.ingest({"cards.json": card_file(), "Player-prev.log": first, "Player.log": second})
    assert are_seats(home.drafts(), 0)
    assert home.query("SELECT set_code, is_complete FROM drafts") == [("GEN", True)]


def test_two_seats_of_one_arena_pod_are_two_drafts(home):
    logs = {
        f"{row}.log": arena_log(draft_lines(POD, row, IDS, Event(course_id=f"course-{row}")))
        for row in (0, 1)
    }
    home.ingest({"cards.json": card_file()} | logs)
    assert are_seats(home.drafts(), 0, 1)


def test_a_draft_keeps_its_id_as_its_log_grows(home, tmp_path):
    whole = {
        "mtgo.txt": mtgo_log(POD, 0, NAMES, "GEN", "2023"),
        "arena.log": arena_log(draft_lines(POD, 1, IDS, BOTS)),
    }
    start = {"mtgo.txt": whole["mtgo.txt"][:700], "arena.log": arena_log(draft_lines(POD, 1, IDS, BOTS)[:5])}
    home.ingest({"cards.json": card_file()} | start)
    early = home.drafts()
    home.ingest(whole)
    assert sorted(map(len, early.values())) == [1, 2]
    assert are_seats(home.drafts(), 0, 1)

    fresh = Home(tmp_path / "fresh")
    fresh.ingest({"cards.json": card_file()} | whole)
    assert early.keys() == home.drafts().keys() == fresh.drafts().keys()


def test_one_draft_in_several_formats_is_one_draft(home):
    exports = {
        style: mtgo_log(POD, 0, NAMES, "GEN", style) for style in ("2011", "2023", "draftmancer", "dr4ft")
    }
    home.ingest({"cards.json": card_file(), "pod.json": draftmancer_log(POD, NAMES, "GEN")} | exports)
    assert are_seats(home.drafts(), *range(8))
    assert home.query("SELECT count(DISTINCT is_holdout) FROM drafts") == [(1,)]


def test_unknown_cards_are_kept_and_listed_until_a_card_file_names_them_and_their_set(home):
    mid_draft = arena_log(draft_lines(POD, 0, IDS, HUMAN)[42:-2])
    home.ingest({"Player.log": mid_draft, "renamed.txt": mtgo_log(POD, 1, NAMES, "GEN", "2023")})
    unknown = {card for [card] in home.query("SELECT card FROM unknown_cards")}
    assert {f"Arena card {IDS[POD.picks[0, -1]]}", NAMES[POD.picks[1, 0]]} <= unknown

    home.ingest({"cards.json": card_file()})
    later = {place: pick for place, pick in picks_in(POD, 0).items() if place >= (2, 7)}
    assert sorted(home.drafts().values(), key=len) == [later, picks_in(POD, 1)]
    assert home.query("SELECT DISTINCT set_code FROM drafts") == [("GEN",)]
    assert home.query("FROM unknown_cards") == []


def test_every_spelling_of_a_card_is_one_card(home):
    spellings = {
        "Up // Down": ["Up/Down", "Up // Down", "Up /// Down"],
        "Aether Kite": ["Æther Kite", "AEther Kite", "A-Aether Kite"],
        "Tam-Dûr": ["Tam-DÃ»r", "Tam-Dûr", "Tam-Dur"],
        "Carved Bō": ["Carved Bō", "Carved B?", "Carved Bo"],
        "Paper Hero": ["Paper Hero", "Digital Hero", "Paper Hero"],
    }
    (home.folder / "draftcal.toml").write_text('[cards.aliases]\n"Digital Hero" = "Paper Hero"\n')
    files = {"cards.json": card_file([*spellings, *NAMES[5:]])}
    pod = random_pod(cards=16)
    for row, encoding in enumerate(["utf-8", "cp1252", "utf-16"]):
        names = [*(f"<{card}>" for card in range(5)), *NAMES[5:]]
        text = mtgo_log(pod, row, names, "GEN")
        for card, forms in enumerate(spellings.values()):
            text = text.replace(f"<{card}>", forms[row])
        files[f"{row}.txt"] = text.encode(encoding)
    home.ingest(files)
    drafts = list(home.drafts().values())
    assert len(drafts) == 3
    assert all(picks_in(pod, row, [*spellings, *NAMES[5:]]) in drafts for row in range(3))


def test_skill_comes_from_the_same_accounts_matches_in_other_logs(home):
    other = Event(draft_id="draft-2", course_id="course-2")
    results = match_lines(HUMAN, [True] * 7 + [False] * 3)
    home.ingest(
        {
            "draft.log": arena_log(draft_lines(POD, 0, IDS, HUMAN), account=None),
            "matches.log": arena_log(results, match_lines(Event("Ladder", course_id="ladder"), [False] * 9)),
            "matches again.log": arena_log(results),
            "other.log": arena_log(
                draft_lines(POD, 1, IDS, other), match_lines(other, [False] * 2), account="TWO"
            ),
        }
    )
    assert home.query("SELECT games, win_rate, is_skilled FROM drafts ORDER BY games") == [
        (2, 0.0, False),
        (10, 0.7, True),
    ]


def test_a_bad_member_is_recorded_and_stops_no_other(home):
    home.raw.mkdir(parents=True)
    with zipfile.ZipFile(home.raw / "logs.zip", "w") as archive:
        archive.writestr("cut.txt.gz", gzip.compress(mtgo_log(POD, 1, NAMES, "GEN").encode())[:-4])
        archive.writestr("good.txt", mtgo_log(POD, 0, NAMES, "GEN"))
    assert home.ingest({"cards.json": card_file()}, check=False).returncode == 1
    assert are_seats(home.drafts(), 0)
    [(path, message)] = home.query("SELECT path, message FROM source_files WHERE status = 'refused'")
    assert path.endswith("cut.txt.gz")
    assert "cut off" in message


def test_no_name_account_id_or_ticket_is_stored_or_printed(home):
    home.raw.mkdir(parents=True)
    with zipfile.ZipFile(home.raw / "logs.zip", "w") as archive:
        archive.writestr("Users/Drafter9/Player.log", arena_log(draft_lines(POD, 2, IDS, BOTS)))
    result = home.ingest(
        {
            "Drafter0/Drafter0-2025.1.13-7000-GENGENGEN.txt": mtgo_log(POD, 0, NAMES, "GEN"),
            "Drafter0.log": arena_log(draft_lines(POD, 1, IDS, HUMAN), match_lines(HUMAN, [True])),
            "pod.json": draftmancer_log(random_pod(seed=1), NAMES, "GEN"),
        }
    )
    assert home.query("SELECT count(*) FROM drafts") == [(11,)]
    text = result.stdout + result.stderr + everything_in(home.folder / "data" / "processed")
    assert set(re.findall(r"Drafter\d|ACCOUNT|TICKET|Card 7", text)) == {"Card 7"}


def one_of_each(folder, time=dt.datetime(2025, 1, 13)):
    """A log for each reader, each of another pod."""
    write_drafts(folder / "17lands.csv", random_pod(seed=3)[:1], NAMES, [Seat("id", time)], "GEN")
    return {
        "mtgo": mtgo_log(POD, 0, NAMES, "GEN", time=time),
        "arena": arena_log(draft_lines(random_pod(seed=1), 0, IDS, HUMAN)).replace("/2025", f"/{time.year}"),
        "draftmancer": draftmancer_log(random_pod(seed=2), NAMES, "GEN", bots=range(1, 8), time=time),
        "17lands": (folder / "17lands.csv").read_text(encoding="utf-8"),
    }


def outcomes(home):
    return {path: rest for path, *rest in home.query("SELECT path, status, message FROM source_files")}


@pytest.mark.long
def test_a_small_archive_of_a_log_and_endless_empty_lines_is_refused_with_the_cause(home, tmp_path):
    texts = one_of_each(tmp_path) | {
        "scryfall": card_file(),
        "ids": "id,expansion,name,rarity\n1,GEN,Oak,rare\n",
    }
    files = {}
    for number, line in enumerate([b" \t\r\n\r\n\r", b"junk\n"]):
        tail = gzip.compress(line * 1_000_000) * 200
        files |= {f"{name}-{number}.gz": gzip.compress(text.encode()) + tail for name, text in texts.items()}
    members = {f"{number}.txt": texts["mtgo"].encode() + b"\n" * 400_000 for number in range(20)}
    files |= {"many.zip": zipped(members), "many.tgz": gzip.compress(tarred(members))}
    result = home.ingest(files, check=False)
    assert result.returncode == 1
    assert "most are blank or repeated" in result.stderr
    found = outcomes(home)
    assert {name: found[name][0] for name in files} == dict.fromkeys(files, "refused")
    assert not [message for _, message in found.values() if "bug" in message]


def test_some_blank_lines_after_a_log_do_no_harm(home, tmp_path):
    logs = one_of_each(tmp_path) | {"cards": card_file()}
    home.ingest({name: gzip.compress(text.encode() + b" \n" * 100_000) for name, text in logs.items()})
    assert home.query("SELECT count(*) FROM drafts WHERE is_complete") == [(4,)]


def test_entries_that_are_slow_to_read_and_say_nothing_are_not_read_to_the_end(home):
    junk = {
        "arena": arena_log(['Draft.Notify {"draftId":'] * 60_000),
        "scryfall": card_file() + "{}" * 20_000,
        "ids": "id,expansion,name,rarity\n" + "junk\n" * 300_000,
    }
    home.ingest(junk, check=False)
    found = outcomes(home)
    assert "repeated or damaged" in found["arena"][1]
    assert "10,000 entries are not cards" in found["scryfall"][1]
    assert "250,000 lines" in found["ids"][1]


def test_a_log_past_a_limit_is_never_cut_in_silence(home):
    notice = '[UnityCrossThreadLogger]Draft.Notify {"draftId":"draft-1","SelfPick":%d,"SelfPack":1,"PackCards":"%s"}'
    arena = draft_lines(POD, 0, IDS, HUMAN)
    pod = json.loads(draftmancer_log(POD, NAMES, "GEN"))
    pod["users"]["user-0"]["picks"] *= 100
    files = {
        "mtgo": "".join(f"Pack 1 pick {number}:\n--> Card {number}\n\n" for number in range(1, 2500)),
        "arena-picks": arena_log(arena, [notice % (300, "1,2")]),
        "arena-pack": arena_log(arena, [notice % (1, ",".join(["1"] * 300))]),
        "draftmancer": json.dumps(pod),
    }
    result = home.ingest(files | {"cards.json": card_file()}, check=False)
    assert "over the limit of 2,000 picks" in result.stderr
    assert [name for name in files if "over the limit of" not in outcomes(home)[name][1]] == []
    assert are_seats(home.drafts(), 0)


@pytest.mark.parametrize("year", [1980, 2162])
def test_an_impossible_date_is_set_aside_with_a_warning_and_the_draft_loads(home, tmp_path, year):
    logs = one_of_each(tmp_path, dt.datetime(year, 1, 13))
    logs["mtgo-words"] = mtgo_log(random_pod(seed=4), 0, NAMES, "GEN").replace("1/13/2025", "soon")
    pod = json.loads(draftmancer_log(random_pod(seed=5), NAMES, "GEN", bots=range(1, 8)))
    logs["draftmancer-words"] = json.dumps(pod | {"time": "soon"})
    result = home.ingest(logs | {"cards.json": card_file()})
    assert "from 1993 to 2099" in result.stderr
    assert [name for name in logs if "from 1993 to 2099" not in (outcomes(home)[name][1] or "")] == []
    assert home.query("SELECT count(*), count(drafted_at) FROM drafts WHERE is_complete") == [(6, 0)]


def test_a_pool_or_a_review_of_endless_lines_is_refused_with_the_cause(own_home, tmp_path):
    pool = tmp_path / "pool.txt"
    pool.write_text("1 Brass Compass\n" + "junk\n" * 150_000)
    review = tmp_path / "review.csv"
    review.write_text("Name,Grade\nBrass Compass,A\n" + ",\n" * 5_000_000)
    deck = run_draftcal("deck", pool, "--set", "DEMO", home=own_home.root, check=False)
    prior = run_draftcal("calibrate", "--set", "DEMO", "--prior", review, home=own_home.root, check=False)
    assert deck.returncode == 1
    assert prior.returncode == 1
    assert "over 10,000 lines" in deck.stderr
    assert "over 250,000 lines" in prior.stdout + prior.stderr
