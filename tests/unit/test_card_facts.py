import pytest

from pipeline.bots.features import JOBS, Reach, features_of, reach
from pipeline.cards.card import Card
from pipeline.cards.costs import is_castable, is_colored_spell, mana_colors, parse_cost
from pipeline.cards.roles import curve_slot, is_fixer, roles


def spell(cost="{1}{R}", text="", kind="Instant", **facts):
    return Card("Test", mana_cost=cost, oracle_text=text, type_line=kind, **facts)


@pytest.mark.parametrize(
    ("cost", "colors", "expected"),
    [
        ("{1}{W}{U}", "WU", True),
        ("{1}{W}{U}", "WB", False),
        ("{W/U}{W/U}", "UB", True),
        ("{W/U}{B}", "WU", False),
        ("{1}{B/P}", "WU", True),
        ("{2/R}{2/R}", "WU", True),
        ("{2}{G} // {3}{B}", "WB", True),
        ("{4}", "", True),
    ],
)
def test_a_card_is_castable_when_some_half_can_be_paid(cost, colors, expected):
    assert is_castable(spell(cost), colors) is expected


def test_a_spell_without_a_cost_needs_its_colours():
    suspended = spell("", colors="U")
    assert is_colored_spell(suspended)
    assert is_castable(suspended, "WU")
    assert not is_castable(suspended, "BR")


def test_mana_value_counts_each_symbol_and_no_x():
    assert parse_cost("{X}{2}{2/R}{G/P}{W}").mana_value == 6


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        (spell("", "{T}: Add {W} or {B}.", "Land"), "WB"),
        (spell("", "", "Land", color_identity="UG"), "UG"),
        (spell("", "{T}: Add {C}.\n{B}, {T}: Scry 1.", "Land", color_identity="B"), ""),
        (spell("", "", "Land — Island Swamp"), "UB"),
        (spell("", "{T}, Sacrifice this: Search your library for a basic land card.", "Land"), "WUBRG"),
        (spell("{5}{G}", "Forestcycling {2}", "Creature"), "G"),
    ],
)
def test_the_colours_that_a_card_supplies_come_from_its_text(card, expected):
    assert mana_colors(card) == expected


def test_spending_mana_as_any_colour_supplies_none():
    assert mana_colors(spell(text="You may cast it, and mana of any type can be spent to cast it.")) == ""


def test_giving_an_opponent_a_land_is_not_fixing():
    text = "Exile target creature. Its controller may search their library for a basic land card."
    assert not is_fixer(spell(text=text))


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        (spell(text="Destroy target tapped creature."), {"removal"}),
        (spell(text="This spell deals 2 damage to any target. Draw a card."), {"removal", "draw"}),
        (spell(text="Target creature gets -3/-3 until end of turn."), {"removal"}),
        (spell(text="Target creature gets +3/+3 until end of turn."), {"trick"}),
        (spell(text="Exile target creature you control, then return it."), set()),
        (spell(text="Exile target creature card from a graveyard."), set()),
        (spell(text="Counter target noncreature spell."), {"counter"}),
        (spell(text="{T}: Add {G}.", kind="Creature — Elf"), {"creature", "ramp"}),
        (spell(text="Create two 1/1 white Bird creature tokens.", kind="Sorcery"), {"creature"}),
        (spell(text="Flying (You may draw a card.)", kind="Enchantment"), set()),
    ],
)
def test_roles_come_from_the_type_line_and_the_rules_text(card, expected):
    assert roles(card) == expected


def test_a_corrected_role_replaces_the_ones_read():
    jobs = features_of([spell(text="Draw two cards.")], corrected_roles={0: ["removal"]}).jobs[0]
    assert {job for job, has in zip(JOBS, jobs, strict=True) if has} == {"removal", "two"}


def test_the_curve_goes_by_the_cheaper_half_and_leaves_lands_out():
    assert curve_slot(spell("{4}{G} // {1}{G}")) == 1
    assert curve_slot(spell("{9}")) == 5
    assert curve_slot(spell("", kind="Land")) is None


@pytest.mark.parametrize(
    ("card", "colors", "expected"),
    [
        (spell("{1}{R}"), "WR", Reach.ON),
        (spell("{1}{R}"), "WU", Reach.SPLASH),
        (spell("{W}{R}"), "WU", Reach.GOLD_SPLASH),
        (spell("{W}{R}{R}"), "WU", Reach.HEAVY_SPLASH),
        (spell("{R}{R}"), "WU", Reach.OFF),
        (spell("{R}{R}"), "WUBRG", Reach.WIDE_HEAVY),
        (spell("", "{T}: Add {W} or {B}.", "Land"), "WU", Reach.SPLASH_LAND),
        (spell("", "{T}: Add {W} or {B}.", "Land"), "WB", Reach.ON),
    ],
)
def test_reach_says_how_far_a_card_is_from_a_strategy(card, colors, expected):
    assert reach(card, colors) == expected
