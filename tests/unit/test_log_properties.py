"""Seeded properties of every client log format."""

import codecs
import json
import random
import re
from typing import get_args

import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.errors import RefusedFileError
from tests.arena_log import Era, Event, arena_log, draft_lines, match_lines
from tests.draftmancer_log import draftmancer_log
from tests.logs import IDS, NAMES, picks_in, random_pod, read_log
from tests.mtgo_log import Style, mtgo_log

ONE_CARD = [
    DraftShape(13),
    DraftShape(14),
    DraftShape(15),
    DraftShape(15, pod_size=4),
    DraftShape(15, pod_size=6, rounds=4),
]
PICK_TWO = [DraftShape(14, pod_size=4, cards_per_pick=2), DraftShape(15, pod_size=4, cards_per_pick=2)]
LEFTOVERS = [DraftShape(15, pod_size=6, rounds=4, cards_left=3)]
SMALL = random_pod(DraftShape(7, pod_size=2), cards=20)
SAMPLES = {
    **{f"mtgo-{style}": mtgo_log(SMALL, 0, NAMES, "GEN", style) for style in get_args(Style)},
    **{
        f"arena-{event.era}-{event.draft_id}": arena_log(
            draft_lines(SMALL, 0, IDS, event), match_lines(event, [True])
        )
        for event in (Event(era="2020"), Event(era="2021"), Event(), Event(draft_id=None))
    },
    "draftmancer": draftmancer_log(SMALL, NAMES[:20], "GEN"),
}
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    40_000,
    "",
    "x",
    "²",
    "\ud800",
    "{",
    [],
    [[]],
    [None],
    {},
    {"a": 1},
]


@pytest.mark.parametrize("style", get_args(Style))
@pytest.mark.parametrize("shape", ONE_CARD + PICK_TWO + LEFTOVERS, ids=str)
def test_drafts_survive_a_round_trip_through_mtgo_logs(style, shape):
    pod = random_pod(shape, seed=1)
    for row in range(4):
        log = read_log(mtgo_log(pod, row, NAMES, "GEN", style))
        assert log.format == "mtgo"
        assert log.picks() == picks_in(pod, row)
        assert log.shape() == shape
        assert log.notes == ""


@pytest.mark.parametrize("draft_id", ["draft-1", None])
@pytest.mark.parametrize("era", get_args(Era))
def test_drafts_survive_a_round_trip_through_arena_logs(era, draft_id):
    for seed, shape in enumerate(ONE_CARD + PICK_TWO * (era >= "2025")):
        pod = random_pod(shape, seed)
        log = read_log(arena_log(draft_lines(pod, 0, IDS, Event(draft_id=draft_id, era=era))))
        picks = picks_in(pod, 0, IDS)
        if draft_id and era == "2026-early":
            picks[1, 1] = (picks[1, 1][0], None)
        assert log.format == "arena"
        assert log.picks() == picks
        assert log.shape() == shape
        assert log.notes == ""
        facts = [log.draft[key] for key in ("source_id", "is_against_bots", "set_code", "course_id")]
        assert facts == [draft_id, draft_id is None, "GEN", "course-1"]


@pytest.mark.parametrize("version", ["2.0", "2.1"])
@pytest.mark.parametrize("shape", [*ONE_CARD, *PICK_TWO, *LEFTOVERS, DraftShape(rounds=2)], ids=str)
def test_pods_survive_a_round_trip_through_draftmancer_logs(version, shape):
    pod = random_pod(shape, seed=2)
    log = read_log(draftmancer_log(pod, NAMES, "GEN", version=version))
    assert [(log.picks(row), log.shape(row)) for row in range(len(log["drafts"]))] == [
        (picks_in(pod, row), shape) for row in range(len(pod))
    ]


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_way_of_saving_a_log_gives_the_same_rows(sample):
    clean = read_log(SAMPLES[sample])
    assert clean["picks"]
    for line_end in ("\n", "\r\n", "\r\r\n", "\r"):
        text = re.sub(r"\r?\n", line_end, SAMPLES[sample])
        saved = [text.encode(name) for name in ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le")]
        for data in [*saved, codecs.BOM_UTF16_BE + text.encode("utf-16-be")]:
            assert read_log(data) == clean


def assert_sound_or_refused(data):
    try:
        log = read_log(data)
    except RefusedFileError as refusal:
        assert ". " in str(refusal), "a cause and a remedy"
        assert not re.search("TICKET|ACCOUNT|Drafter", str(refusal))
        return
    places = [(p["draft"], p["pack_number"], p["pick_number"], p["position"]) for p in log["picks"]]
    assert len(places) == len(set(places))
    for pick in log["picks"]:
        assert pick["draft"] < len(log["drafts"])
        assert min(pick["pack_number"], pick["pick_number"]) >= 1
        assert pick["pack"] is None or pick["card"] in pick["pack"]


def mutated(data, rng):
    start = rng.randrange(len(data))
    end = start + rng.choice([1, 1, 5, 80, 900])
    lines = data.splitlines(keepends=True)
    digits = [match.start() for match in re.finditer(rb"\d", data)] or [0]
    digit = rng.choice(digits)
    return rng.choice(
        [
            data[: start + 1],
            data[start:],
            data[:start] + b"\n" + data[end:],
            data[:start] + rng.randbytes(3) + data[end:],
            data[:end] + data[start:],
            data[:digit] + rng.choice([b"0", b"9", b"99", b"-1", b"9" * 30]) + data[digit + 1 :],
            b"".join(rng.sample(lines, len(lines))),
        ]
    )


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.slow
def test_truncated_or_mutated_logs_give_sound_rows_or_a_clear_refusal(sample):
    rng = random.Random(sample)
    for _ in range(120):
        data = SAMPLES[sample].encode()
        for _ in range(rng.randint(1, 3)):
            data = mutated(data, rng)
        assert_sound_or_refused(data)


def with_odd_value(value, rng):
    """Replaces one part of a JSON value, looking inside JSON that is written as a string."""
    if isinstance(value, str) and value.startswith('{"'):
        return json.dumps(with_odd_value(json.loads(value), rng))
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_odd_value(value[key], rng)
    return value


@pytest.mark.parametrize("sample", [name for name in SAMPLES if not name.startswith("mtgo")])
@pytest.mark.slow
def test_json_values_of_the_wrong_kind_give_sound_rows_or_a_clear_refusal(sample):
    rng = random.Random(sample)

    def spoil(found):
        return json.dumps(with_odd_value(json.loads(found[0]), rng)) if rng.random() < 0.7 else found[0]

    for _ in range(400 if sample == "draftmancer" else 60):
        assert_sound_or_refused(re.sub(r"(?s)\A\{.*|\{[^\r\n]*", spoil, SAMPLES[sample]))
