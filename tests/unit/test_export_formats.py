"""Writing each simulator's file, and reading it as that simulator does."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.draftmancer_list import parse
from pipeline.demo.world import invent_world
from pipeline.errors import RefusedFileError, UsageError
from pipeline.exports.format import FORMAT_NAMES, ExportedSet, export_name, format_named

FORGE, XMAGE, XMAGE_NEXT, DRAFTMANCER = map(format_named, ("forge", "xmage", "xmage-next", "draftmancer"))
WORLD = invent_world()


def card(name, **facts):
    usual = {"rarity": "common", "colors": "G", "mana_cost": "{1}{G}", "type_line": "Creature — Bear"}
    return Card(name, **usual | {"printing_set": "TST", "full_name": name} | facts)


def subject_of(*cards, set_code="TST", is_cube=False, **options):
    pack = np.arange(len(cards), dtype=np.int16)[None]
    return ExportedSet(set_code, cards, Boosters(DraftShape(len(cards)), (pack,) * 3, is_cube), **options)


PLAINS = card("Plains", colors="", mana_cost="", type_line="Basic Land — Plains")
TWO = subject_of(card("Bear"), card("Wolf"))
AWKWARD = subject_of(
    card("Attic // Cellar", mana_cost="{G} // {2}{G}", type_line="Enchantment — Room // Enchantment — Room"),
    card("Squire", full_name="Squire // Knight"),
    card("Dûm's Éclair"),
    card('Kong, "Sleeping Ox"'),
    card("Curly’s Gift"),
    card("Summon: Moth"),
    card("Either|Or"),
    card("Suit (Used)"),
    card("1996 Champion"),
    card("[Settings]"),
    card("Two\nLines"),
    card("Guest", printing_set="SPG"),
    PLAINS,
    provenance=("See https://example.org at 12:30.", "One: colon\n\nand an empty line"),
)
LEVELS = np.linspace(0.95, 0, len(AWKWARD.cards))


@pytest.mark.parametrize(
    ("format_", "inexpressible", "low", "high", "step"),
    [
        (FORGE, {"Either|Or", "Two\nLines"}, 0, 100, 100 / 300),
        (XMAGE, {"Summon: Moth", "Two\nLines"}, 1, 1 + 99 / 0.95, 1.1),
        (XMAGE_NEXT, {"Summon: Moth", "Two\nLines"}, 1, 1 + 99 / 0.95, 1.1),
        (DRAFTMANCER, {"Suit (Used)", "[Settings]", "Two\nLines"}, 0, 5, 0.001),
    ],
    ids=FORMAT_NAMES,
)
def test_awkward_names_keep_their_ratings_or_are_listed(format_, inexpressible, low, high, step):
    parsed = format_.read(AWKWARD, format_.write(AWKWARD, LEVELS))
    assert set(parsed.unrated) == inexpressible
    assert all("cannot hold" in reason for reason in parsed.unrated.values())
    assert parsed.unmatched == ()
    assert parsed.notes == ()
    is_rated = [each.name not in inexpressible and not each.is_basic_land for each in AWKWARD.cards]
    assert parsed.native_ratings[is_rated] == pytest.approx((low + (high - low) * LEVELS)[is_rated], abs=step)


@pytest.mark.parametrize("name", FORMAT_NAMES)
@settings(deadline=None, max_examples=60)
@given(st.text('aÉ\u0301 #/:|()[]"\\1F\r\n\u2028', min_size=1, max_size=6))
def test_no_name_spoils_the_rating_of_another_card(name, text):
    format_ = format_named(name)
    exported = subject_of(card("Bear"), card(text), card("Wolf"), PLAINS)
    plain = subject_of(card("Bear"), card("Elk"), card("Wolf"), PLAINS)
    found = format_.read(exported, format_.write(exported, np.array([1, 0.7, 0.4, 0])))
    usual = format_.read(plain, format_.write(plain, np.array([1, 0.7, 0.4, 0])))
    assert found.native_ratings[[0, 2]].tolist() == usual.native_ratings[[0, 2]].tolist()
    assert text in found.unrated or found.native_ratings[1] == usual.native_ratings[1]


def test_an_unknown_format_is_a_wrong_call():
    with pytest.raises(UsageError, match="forge, xmage, xmage-next, draftmancer"):
        format_named("cockatrice")


def test_each_format_has_a_file_name_of_its_own():
    assert [export_name("TST", name) for name in FORMAT_NAMES] == [
        "tst.rnk",
        "tst.csv",
        "tst-next.csv",
        "tst.txt",
    ]


def test_forge_rows_have_the_names_and_editions_that_forge_looks_up():
    rows = FORGE.write(AWKWARD, LEVELS).splitlines()
    assert {"#100|Attic Cellar|C|TST", "#258|Squire|C|TST", "#417|Dum's Eclair|C|TST"} <= set(rows)
    assert rows[-3:] == ["#2000|Plains|C|TST", "#276|Guest|C|SPG", "#300|Plains|C|SPG"]
    assert all(row.startswith(("//", "#")) for row in rows)


def test_without_basic_lands_forges_worst_card_fixes_the_scale():
    exported = replace(TWO, has_basic_lands=False)
    text = FORGE.write(exported, np.array([0.6, 0.1]))
    assert "Plains" not in text
    assert FORGE.read(exported, text).native_ratings == pytest.approx([60, 0])


def test_forge_has_its_own_code_for_conflux():
    exported = subject_of(card("Bear", printing_set="CON"), set_code="CON")
    assert "#1000|Bear|C|CFX" in FORGE.write(exported, np.array([0.5]))
    assert "cfx.rnk" in FORGE.installation(exported)


@pytest.mark.parametrize(
    ("set_code", "printed", "editions"),
    [
        ("NEM", ["NEM"], {"NMS"}),
        ("OM1", ["SPM", "OM1", "OMB"], {"OM1", "OMB"}),
        ("TST", ["TST", "SPG", "OLD"], {"TST", "SPG", "OLD"}),
        ("TST", ["TST", "SPG", *["BON"] * 5, *(f"OL{n}" for n in range(10))], {"TST", "SPG", "BON", "PLIST"}),
    ],
)
def test_forge_ranks_a_card_under_the_edition_that_its_packs_hold(set_code, printed, editions):
    cards = (card(f"Bear {n}", printing_set=code) for n, code in enumerate(printed))
    exported = subject_of(*cards, set_code=set_code)
    text = FORGE.write(exported, np.full(len(printed), 0.5))
    assert {row.split("|")[3] for row in text.splitlines() if row.startswith("#")} == editions
    assert FORGE.read(exported, text).unrated == {}


def test_a_forge_cube_is_ranked_under_custom_where_cards_score_from_50():
    exported = subject_of(card("Bear"), card("Wolf", printing_set="OLD"), is_cube=True)
    text = FORGE.write(exported, np.array([0.8, 0.2]))
    assert "#400|Bear|C|CUSTOM" in text
    assert FORGE.read(exported, text).native_ratings == pytest.approx([90, 60])
    assert (
        FORGE.read(exported, "#1|Bear|C|CUSTOM\n#4|X|C|CUSTOM\n#1|Wolf|C|OLD\n#2|Y|C|OLD").native_ratings[1]
        == 25
    )
    assert "CustomRankings" in FORGE.installation(exported)


@pytest.mark.parametrize(
    ("text", "numbers", "note"),
    [
        ("//Note\r\n#4|Wolf|C|TST\r\n#1|Bear|?|TST\r\n", [75, 0], None),
        ("#1|Bear|C|TST\n#4|Wolf|C|TST\n#2|Bear|C|TST", [50, 0], None),
        ("#1|Béar|C|TST\n#4|wolf|C|TST", [75, -100], None),
        ("#1|Bear|C|TST\n#4|Elk|C|TST\n#400|Wolf|C|OLD", [75, -100], None),
        ("#1|Bear|C|TST\n#2|Elk|C|TST\n\n#4|Wolf|C|TST", [50, -100], "line 3 is empty"),
        ("#1|Bear|C|TST\n#2|Elk|C|TST\n#4.0|Wolf|C|TST", [50, -100], "line 3 is skipped"),
    ],
)
def test_forge_files_are_read_by_forges_rules(text, numbers, note):
    parsed = FORGE.read(TWO, text)
    assert parsed.native_ratings.tolist() == numbers
    assert list(parsed.unrated) == ["Wolf"] * (numbers[1] == -100)
    assert [note in each for each in parsed.notes] == [True] * bool(note)


def test_forge_says_why_a_near_miss_does_not_match():
    parsed = FORGE.read(AWKWARD, "#1|Attic // Cellar|C|TST\n#2|Guest|C|TST\n#3|Plains|C|TST")
    assert "one space" in parsed.unrated["Attic // Cellar"]
    assert "SPG" in parsed.unrated["Guest"]
    assert parsed.unmatched == ("Attic // Cellar (TST)", "Guest (TST)")
    assert parsed.native_ratings[-1] == -100


def test_xmage_rows_are_ascii_and_no_comment_can_be_taken_for_a_row():
    lines = XMAGE_NEXT.write(AWKWARD, LEVELS).splitlines()
    assert {"Attic // Cellar:950", "Squire:871", "Dum's Eclair:792", "Curly's Gift:634"} <= set(lines)
    assert [line.count(":") for line in lines] == [0, 0, *[1] * 11]


def test_xmage_does_not_take_the_worst_card_of_an_export_for_unrated():
    parsed = XMAGE.read(TWO, XMAGE.write(TWO, np.array([1, 0])))
    assert parsed.native_ratings.tolist() == [100, 1]
    assert parsed.unrated == {}
    assert parsed.unmatched == ()
    assert "within 1%" in XMAGE.read(TWO, "Bear:1000\nWolf:9\nElk:0").unrated["Wolf"]


@pytest.mark.parametrize(
    ("text", "released", "later", "notes"),
    [
        ("# no colon\nWolf:10\r\nBear: 20 \nElk:40", [33, 0], [34, 1], 0),
        ("# https://example.org:80\nBéar:7\nWolf:2\nElk:-3", [0, 50], [100, 50], 0),
        ("Bear:2\nElk:5\nOx:1\nWolf,3\nWolf:3:1", [25, 0], [25, 0], 2),
        ("Bear:0\nWolf:10\nBear:5", [50, 100], [50, 100], 0),
        ("Bear:-2\nWolf:-4", [50, 0], [50, 1], 0),
        ("Bear:3\nWolf:3", [0, 0], [100, 100], 0),
    ],
)
def test_xmage_files_are_read_by_the_rules_of_each_xmage(text, released, later, notes):
    for format_, bases in ((XMAGE, released), (XMAGE_NEXT, later)):
        parsed = format_.read(TWO, text)
        assert parsed.native_ratings.tolist() == bases
        assert len(parsed.notes) == notes
        assert len(parsed.unrated) == bases.count(0)


def test_the_later_xmage_skips_a_comment_with_one_colon():
    assert XMAGE_NEXT.read(TWO, "# source: me\nBear:2\nWolf:1").native_ratings.tolist() == [100, 1]


def custom(*entries, rest="[A]\nBear"):
    return f"[CustomCards]\n{json.dumps(entries)}\n{rest}"


BEAR = {"name": "Bear", "rating": 2}
PRINTED = BEAR | {"set": "tst", "collector_number": "1"}


@pytest.mark.parametrize(
    "text",
    [
        '# mine\r\n[customcards]\r\n[\r\n  # the best\r\n{"name": "Bear", "rating": 2,},\r\n]\r\n[A]\r\n# x\r\nBear',
        custom(BEAR, rest='[SETTINGS]\n{"colorBalance": true,}\n[Common(14)]\n3 Bear (TST) 1\n2 Island'),
        custom(BEAR, rest="[layouts]\n- Pack (1)\n  9 A\n  5 B\n[A]\nBear +F\n[B]\nWolf"),
        custom(
            BEAR,
            rest='[Settings]\n{"layouts": {"P": {"weight": 1, "slots": [{"name": "A", "count": 9}]}}}\n[A]\nBear',
        ),
        custom(BEAR | {"rarity": "special"}, rest='[A(5) {"collation": "printRun"}]\nBear'),
        custom(BEAR | {"name": "bear"}, rest="[Mono-colour(12)]\nBEAR\nwolf"),
        custom(PRINTED, {"name": "Bear", "collector_number": "2", "rating": 4}),
        custom(PRINTED | {"rating": 4}, BEAR | {"collector_number": "2"}, rest="[A]\nBear (TST) 2"),
        custom(BEAR, {"name": "Elk (Old)", "mana_cost": "{G}", "type": "Creature"}, rest="[A]\nElk (Old)"),
    ],
)
def test_a_list_that_draftmancer_accepts_is_read(text):
    parsed = DRAFTMANCER.read(TWO, text)
    assert parsed.native_ratings.tolist() == [2, 0.5]
    assert list(parsed.unrated) == ["Wolf"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (custom({"name": "Bear"}), "has no rating"),
        (custom(PRINTED, rest="[A]\nBear (TST) 2"), "another name or printing"),
        ("[A]\nBear\n" + custom(BEAR, rest=""), "another name or printing"),
        ("Bear\nWolf", "no entry"),
    ],
)
def test_a_card_that_keeps_draftmancers_own_rating_is_listed(text, cause):
    parsed = DRAFTMANCER.read(TWO, text)
    assert parsed.native_ratings[0] == 0.5
    assert cause in parsed.unrated["Bear"]


@pytest.mark.parametrize(
    ("format_", "text", "cause"),
    [
        (FORGE, "#1|Bear|C|TST\n#2|Wolf|C", "line 2 .* crash Forge"),
        (FORGE, "#1|Bear|C|", "line 1 .* crash Forge"),
        (XMAGE, "Bear:1\n# source: me", "line 2 .* abandon"),
        (XMAGE, "Bear:1.5", "line 1 .* abandon"),
        (XMAGE_NEXT, "#\nBear:3000000000", "line 2 .* abandon"),
        (DRAFTMANCER, '[CustomCards]\n[{"name": "Bear"\n[A]\nBear', "never closed"),
        (DRAFTMANCER, '[CustomCards]\n# x\n[\n{"name" "Bear"}]\n[A]\nBear', "not valid JSON at line 4"),
        (DRAFTMANCER, custom(BEAR | {"rating": "2"}), "'Bear'. rating: .* number"),
        (DRAFTMANCER, custom(BEAR | {"rating": None}), "'Bear'. rating: .* number"),
        (DRAFTMANCER, custom(BEAR | {"rating": float("nan")}), "'Bear'. rating"),
        (DRAFTMANCER, custom(BEAR | {"rarity": "Common"}), "'Bear'. rarity: .*'special'"),
        (DRAFTMANCER, custom(BEAR | {"collector_number": 1}), "collector_number: .* string"),
        (DRAFTMANCER, custom(BEAR | {"colors": "G"}), "colors"),
        (DRAFTMANCER, custom({"rating": 2}), "card 1 .* no name"),
        (DRAFTMANCER, custom(BEAR, BEAR), "two entries for 'Bear'"),
        (DRAFTMANCER, custom(PRINTED, BEAR), "two entries for 'Bear'"),
        (DRAFTMANCER, custom({"name": "Baer", "rating": 2}), "without a mana_cost .* Did you mean 'Bear'"),
        (DRAFTMANCER, custom(BEAR, rest="[A]\nBear\nWolff"), "line 5 .* cannot find.* Did you mean 'Wolf'"),
        (DRAFTMANCER, custom(BEAR, rest="Bear"), "line 3 .* no section"),
        (DRAFTMANCER, custom(BEAR, rest=""), "no sheet"),
        (DRAFTMANCER, '[CustomCards]\n{"name": "Bear"}\n[A]\nBear', "one JSON array"),
        (DRAFTMANCER, '[Settings]\n{"colorBalance": "no"}\n[A]\nBear', "colorBalance: .* boolean"),
        (DRAFTMANCER, '[Settings]\n{"layouts": {"P": {"slots": {"A": 1}}}}\n[A]\nBear', "P.weight"),
        (DRAFTMANCER, '[Settings]\n{"predeterminedLayouts": ["P"]}\n[A]\nBear', "'P', which is not a layout"),
        (DRAFTMANCER, "[Layouts]\n- P (1)\n1 B\n[A]\nBear", "'B', which is not a sheet"),
        (DRAFTMANCER, "[Layouts]\n- P (1)\n1 A\n[A(1)]\nBear", "Remove the size"),
        (DRAFTMANCER, "[Layouts]\n1 A\n[A]\nBear", "line 2 .* not part of a layout"),
        (DRAFTMANCER, "[A]\rBear\r", "CR alone"),
        (DRAFTMANCER, "[A(0)]\nBear", "a slot of no cards"),
        (DRAFTMANCER, "[A]\nBear\n[B]\nWolf", "several sheets and no layout"),
        (DRAFTMANCER, "[CustomCards]\n" + "[" * 5000 + "]" * 5000, "nested"),
    ],
    ids=lambda value: getattr(value, "simulator", None) or value[:20],
)
def test_a_file_that_the_simulator_would_give_up_on_is_refused(format_, text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        format_.read(TWO, text)


def card_list(cards, boosters):
    return parse(DRAFTMANCER.write(ExportedSet("DEMO", cards, boosters), np.zeros(len(cards))), ())


def copies_a_pack(listed, layouts):
    """How often a pack made from these layouts holds each card."""
    layouts = [listed.layouts[name] for name in layouts]
    packs = sum(layout.weight for layout in layouts)
    copies = Counter()
    for layout in layouts:
        for name, count in layout.slots.items():
            sheet = listed.sheets[name]
            for card_name, weight in sheet.items():
                copies[card_name] += layout.weight / packs * count * weight / sum(sheet.values())
    return copies


def test_draftmancers_packs_hold_each_card_as_often_as_the_logged_ones():
    listed = card_list(WORLD.cards, WORLD.boosters)
    packs = WORLD.boosters.by_round[0]
    opened = {WORLD.names[c]: times / len(packs) for c, times in Counter(packs.ravel().tolist()).items()}
    assert copies_a_pack(listed, listed.layouts) == pytest.approx(opened)
    assert listed.settings.with_replacement
    assert listed.settings.color_balance
    for layout in listed.layouts.values():
        slots = Counter(layout.slots)
        assert slots.total() == 14
        assert slots["DEMORare"] + slots["DEMOMythic"] == 1
        assert slots["DEMOUncommon"] == 3


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (DraftShape(5), None),
        (DraftShape(5, cards_per_pick=2), [{"picks": [2, 2, 1], "burns": [0, 0, 0]}] * 3),
        (DraftShape(5, cards_left=2), [{"picks": [1, 1, 1], "burns": [0, 0, 2]}] * 3),
    ],
)
def test_draftmancer_is_told_how_many_cards_each_pick_takes(shape, expected):
    cards = tuple(card(f"Bear {n}") for n in range(5))
    exported = ExportedSet("TST", cards, Boosters(shape, (np.arange(5, dtype=np.int16)[None],) * 3))
    text = DRAFTMANCER.write(exported, np.linspace(0, 1, 5))
    settings, _ = json.JSONDecoder().raw_decode(text.partition("[Settings]\n")[2])
    assert settings.get("boosterSettings") == expected
    assert DRAFTMANCER.read(exported, text).unrated == {}


def test_each_round_of_a_draft_of_two_sets_opens_its_own_set():
    cards = tuple(card(f"{code} {n}", printing_set=code) for code in ("NEW", "OLD") for n in range(3))
    new, old = np.arange(6, dtype=np.int16).reshape(2, 1, 3)
    listed = card_list(cards, Boosters(DraftShape(3), (new, new, old)))
    rounds = [sorted(copies_a_pack(listed, each)) for each in listed.settings.predetermined_layouts]
    assert rounds == [[f"{code} {n}" for n in range(3)] for code in ("NEW", "NEW", "OLD")]


def test_a_cube_is_one_sheet_that_is_dealt_without_replacement():
    listed = card_list(WORLD.cards, replace(WORLD.boosters, is_cube=True))
    assert listed.sheets == {"Cube": dict.fromkeys(WORLD.names, 1)}
    assert not listed.settings.with_replacement
    assert not listed.settings.color_balance


def test_draftmancers_sheets_name_its_custom_cards_and_fill_every_pack():
    text = DRAFTMANCER.write(AWKWARD, LEVELS)
    entry = json.JSONDecoder().raw_decode(text, len("[CustomCards]\n"))[0][1]
    listed = parse(text, ())
    assert entry["name"] == "Squire // Knight"
    assert entry["set"] == "tst"
    assert entry["type"] == "Creature"
    assert {name for sheet in listed.sheets.values() for name in sheet} == set(listed.cards)
    assert [sum(layout.slots.values()) for layout in listed.layouts.values()] == [13]


def test_a_collector_number_with_no_digit_is_left_out():
    cards = (card("Bear", collector_number="12a"), card("Wolf", collector_number="Digital"))
    entries = card_list(cards, TWO.boosters).cards
    assert [entries[name][0].printing for name in ("Bear", "Wolf")] == [("tst", "12a"), ("tst", "")]


def test_a_hyphen_in_a_name_makes_no_two_sets_of_packs_that_are_alike():
    assert replace(TWO, set_code="MY-SET").sets == ("MY-SET",)
    mixed = replace(TWO.boosters, by_round=tuple(packs.copy() for packs in TWO.boosters.by_round))
    assert replace(TWO, set_code="AAA-AAA-BBB", boosters=mixed).sets == ("AAA", "BBB")
