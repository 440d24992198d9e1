"""Faults that log readers are prone to, where the remedy needs the warehouse as well as a reader."""

import gzip
import json
import zipfile

import duckdb
import pytest

from tests.arena_log import Event, arena_log, draft_lines, match_lines
from tests.conftest import run_draftcal
from tests.draftmancer_log import draftmancer_log
from tests.logs import IDS, NAMES, everything_in, picks_in, random_pod
from tests.mtgo_log import mtgo_log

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
    first, second = (arena_log(part, account=None) for part in (lines[:cut], lines[cut:]))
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
    assert [word for word in ("Drafter", "ACCOUNT", "TICKET", "Card 7") if word in text] == ["Card 7"]
