"""Checks what a replay or a review says against the packs and pools.

It reads the page's text, the cards' printed facts and the bot's numbers. It shares no code with what wrote the page.
"""

import html
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

LETTERS = {"white": "W", "blue": "U", "black": "B", "red": "R", "green": "G"}
BASICS = {"W": "Plains", "U": "Island", "B": "Swamp", "R": "Mountain", "G": "Forest"}
PAIRS = ["".join(pair) for pair in combinations("WUBRG", 2)]
REMOVAL = 1  # among the bot's roles


def letters(words):
    return "".join(LETTERS[word] for word in re.split("-| or ", words))


def is_land(card):
    return "Land" in card.type_line.split("//")[0]


def symbols(card):
    """The symbols of each way to cast the card."""
    halves = [re.findall(r"\{(.*?)\}", half) for half in card.mana_cost.split("//")]
    return [half for half in halves if half] or [[] if is_land(card) else list(card.colors)]


@cache
def casts(colors, card):
    def is_paid(symbol):
        ways = symbol.split("/")
        return any(way in colors or way not in BASICS for way in ways)

    return any(all(map(is_paid, half)) for half in symbols(card))


@cache
def pairs_casting(card):
    return [pair for pair in PAIRS if casts(pair, card)]


def is_colored(card):
    return not is_land(card) and not casts("", card)


def cost(card):
    """The card's place on the curve, where X is two."""
    if is_land(card):
        return None
    if not card.mana_cost:
        return card.mana_value
    sizes = [
        sum(int(s.split("/")[0]) if s[0].isdigit() else s != "X" for s in half) for half in symbols(card)
    ]
    return min(sizes) + 2 * ("{X}" in card.mana_cost)


@dataclass
class Pick:
    """One turn of one seat, as its log has it."""

    cards: tuple
    bot: object
    draft: object
    turn: int
    traits: object  # None for a person

    def pack_at(self, turn):
        return [c for c in self.draft.packs[0, turn].tolist() if c >= 0]

    @cached_property
    def pool(self):
        return [c for c in self.draft.picks[0, : self.turn].tolist() if c >= 0]

    def holding(self, color, places):
        return sum(LETTERS[color] in self.cards[c].colors for c in places)

    @cached_property
    def cast_by_pair(self):
        return Counter(pair for c in self.pool for pair in pairs_casting(self.cards[c]))

    def are_pool_colors(self, words):
        pair = letters(words)
        return all(self.cast_by_pair[pair] > self.cast_by_pair[other] for other in PAIRS if other != pair)

    def came_after(self, pick, color):
        """Count each booster's top-rated cards of the colour, as it was first seen after that pick."""
        shape = self.draft.shape
        rating = self.bot.ratings.rating
        boosters = {}
        for turn in range(self.turn + 1):
            number = shape.pick_numbers[turn]
            if number > pick:
                boosters.setdefault((shape.pack_numbers[turn], number % shape.pod_size), self.pack_at(turn))
        seen = [c for pack in boosters.values() for c in pack]
        return self.holding(color, [c for c in seen if (rating > rating[c]).mean() <= 1 / 3])


def holds(sentence, pick, card, rival):
    """Test one reason for a card against its rival. A sentence of no known form raises."""
    cards = pick.cards
    ratings = pick.bot.ratings
    own = cards[card]
    other = cards[rival]
    names = sorted([(own.name, "A"), (other.name, "B")], key=lambda each: -len(each[0]))
    partner = re.fullmatch(f"The bot wants {re.escape(own.name)} more with (.*) in the pool\\.", sentence)
    if partner:
        held = [c for c in pick.pool if cards[c].name == partner[1]]
        return bool(held) and ratings.enables[held[0]] @ ratings.rewards[card] > 0
    for name, letter in names:
        sentence = sentence.replace(name, letter)

    def in_colors(words):
        return pick.are_pool_colors(words) and is_colored(own) and casts(letters(words), own)

    def is_outside(words):
        return pick.are_pool_colors(words) and not casts(letters(words), other)

    def more_cards(color, rivals, many, few):
        counts = [pick.holding(each, pick.pool) for each in (color, rivals)]
        is_about_them = LETTERS[color] in own.colors and LETTERS[rivals] in other.colors
        return is_about_them and counts == [int(many), int(few)] and counts[0] > counts[1]

    def came_late(color, rivals, after, many, few):
        counts = [pick.came_after(int(after), each) for each in (color, rivals)]
        is_about_them = [own.colors, other.colors] == [LETTERS[color], LETTERS[rivals]]
        return is_about_them and counts == [int(many), int(few)] and counts[0] > counts[1]

    def lacks(kind, count, words):
        is_kind = {
            "creature": lambda c: "Creature" in cards[c].type_line.split("//")[0],
            "removal card": lambda c: pick.bot.features.jobs[c, REMOVAL],
            "two-drop": lambda c: cost(cards[c]) == 2,
            "three-drop": lambda c: cost(cards[c]) == 3,
            "four-drop": lambda c: cost(cards[c]) == 4,
        }[kind]
        held = sum(is_kind(c) and casts(letters(words), cards[c]) for c in pick.pool)
        is_few = held < (14 if kind == "creature" else 5) * pick.turn / pick.draft.shape.turns
        return pick.are_pool_colors(words) and is_kind(card) and held == int(count or 0) and is_few

    def gains_in(words):
        strategies = [strategy.name for strategy in pick.bot.features.strategies]
        return in_colors(words) and ratings.offset[card, strategies.index(letters(words))] > 0

    def supplies(words):
        printed = f"{own.oracle_text} {own.type_line}"
        is_any = re.search("any (one )?(combination of )?color|chosen color|(?i:basic land)", printed)
        made = [
            c in own.produced_mana or f"{{{c}}}" in printed or BASICS[c] in printed for c in letters(words)
        ]
        return bool(is_any) or all(made)

    tests = {
        "A has a higher rating than B": lambda: ratings.rating[card] > ratings.rating[rival],
        "More pairs of colours can cast A than B": lambda: (
            len(pairs_casting(own)) > len(pairs_casting(other))
        ),
        r"A is in the pool's colours, (\S+)": in_colors,
        r"A is in the pool's colours, (\S+), and B is not": lambda words: (
            in_colors(words) and is_outside(words)
        ),
        r"B is outside the pool's colours, (\S+)": lambda words: (
            is_outside(words) and casts(letters(words), own)
        ),
        r"The pool has more (\w+) cards than (\w+): (\d+) to (\d+)": more_cards,
        r"This bot likes (\w+) more than the mean bot does": lambda color: (
            own.colors == LETTERS[color] and pick.traits[list(LETTERS).index(color)] > 0
        ),
        r"A is rated higher in (\S+) than it is overall": gains_in,
        r"A keeps (\w+) open, where the pool has (\d+) cards?": lambda color, count: (
            own.colors == LETTERS[color] and pick.holding(color, pick.pool) == int(count)
        ),
        r"More top-rated (\w+) cards than (\w+) have come after pick (\d+) so far: (\d+) to (\d+)": came_late,
        r"A is the only (\w+) card in the pack": lambda color: (
            own.colors == LETTERS[color] and pick.holding(color, pick.pack_at(pick.turn)) == 1
        ),
        r"A is a (.*), and the pool has (?:none|only (\d+)) that (\S+) can cast": lacks,
        "A can supply (.*) mana": supplies,
        "A is (rare|mythic), and B is (common|uncommon)": lambda *rarities: (
            rarities == (own.rarity, other.rarity)
        ),
        "The bot wants A more late in a draft than early": lambda: ratings.late_draft[card] > 0,
        "The bot wants A more early in a draft than late": lambda: ratings.late_draft[card] < 0,
        r"The pool already has (\d+) cop(?:y|ies) of B": lambda count: pick.pool.count(rival) == int(count),
        "This bot's own taste favours A over B": lambda: pick.traits[-1] > 0,
        "You took A before": lambda: pick.traits is None and card in pick.pool,
    }
    for form, test in tests.items():
        found = re.fullmatch(form + r"\.", sentence)
        if found:
            return test(*found.groups())
    raise AssertionError(f"No test is written for: {sentence}")


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def script_value(page):
    return json.loads(re.search(r"const draft = (.*);", page)[1])


def check_page(page, cards, bot, drafts, personalities=None):
    """Assert all that a page says of whole drafts, a seat each. Count the reasons checked, by term."""
    value = script_value(page)
    said = Counter()
    for s, seat in enumerate(value["seats"]):
        draft = drafts[s : s + 1]
        traits = None if personalities is None else personalities[s]
        for t, turn in enumerate(seat["turns"]):
            said.update(check_turn(turn, value["terms"], Pick(cards, bot, draft, t, traits)))
        label = check_deck(seat["deck"], cards)
        check_settling(seat["settled"], label, Pick(cards, bot, draft, 0, traits))
    for panel in page.split('class="panel difference"')[1:]:
        said.update(check_difference(panel, value, cards, bot, drafts))
    return said


def check_turn(turn, term_names, pick):
    terms = {card: dict(zip(term_names, sizes, strict=True)) for card, _, *sizes in turn["options"]}
    taken = turn["taken"]
    rival = turn["rival"]
    assert taken == pick.draft.picks[0, pick.turn]
    assert sorted(option[0] for option in turn["options"]) == sorted(pick.pack_at(pick.turn))
    check_remark(turn, terms, pick)
    for key, card, other in (("forTaken", taken, rival), ("forRival", rival, taken)):
        for sentence, term, lead in turn.get(key, ()):
            assert holds(sentence, pick, card, other), sentence
            assert lead == terms[card][term] - terms[other][term]
            assert lead >= 20
            yield term


def check_remark(turn, terms, pick):
    """Assert that a pick is put down to force, luck or taste only where that decided it."""
    shape = pick.draft.shape
    pack = pick.pack_at(pick.turn)
    is_together = (shape.pack_numbers == shape.pack_numbers[pick.turn]) & (
        shape.pick_numbers == shape.pick_numbers[pick.turn]
    )
    together = pick.draft.picks[0, pick.turn :][is_together[pick.turn :]].tolist()
    left = Counter(pack) - Counter(together)
    remark = turn["remark"]
    assert ("no choice" in remark) == (len(set(pack)) == 1 or not left)
    assert turn["rival"] is None or turn["rival"] in left

    def lead(card, but=""):
        return sum(size - terms[turn["taken"]][term] for term, size in terms[card].items() if term != but)

    allowed = [card for card, chance, *_ in turn["options"] if chance is not None and card in left]
    named = [card for card in allowed if remark.endswith(f" {pick.cards[card].name} has the higher score.")]
    if remark.startswith("That was luck"):
        assert lead(named[0]) >= 0
    elif pick.traits is not None:
        assert max(map(lead, allowed), default=0) <= 0
    if remark.startswith("Its own taste"):
        assert lead(named[0], but="taste") >= 0


def check_difference(panel, value, cards, bot, draft):
    address = html.unescape(re.search('href="#seat=1&amp;(.*?)"', panel)[1])
    pick = Pick(cards, bot, draft, value["addresses"].index(address), None)
    both = [int(place) for place in re.findall(r'<dd class="\w+"><span [^>]*data-card="(\d+)"', panel)]
    assert set(both) <= set(pick.pack_at(pick.turn))
    for name, items in re.findall(r"<b>For (.*?)</b>\s*<ul>(.*?)</ul>", panel):
        card, rival = sorted(both, key=lambda c: cards[c].name != text_of(name))
        for sentence, term in re.findall(r'<li>(.*?) <span class="faint">\((.*?) \+', items):
            assert holds(html.unescape(sentence), pick, card, rival), sentence
            yield term


def check_scores(page, scores):
    """Assert that the terms of each card add up to the score that the bot gave it. `scores` is by seat and turn."""
    for seat, by_turn in zip(script_value(page)["seats"], scores, strict=True):
        for turn, wanted in zip(seat["turns"], by_turn, strict=True):
            sums = [sum(terms) / 100 for _, chance, *terms in turn["options"] if chance is not None]
            assert np.abs(sums - np.sort(wanted)[::-1][: len(sums)]).max() < 0.0051


def check_deck(deck, cards):
    """Assert that the deck's label is true of its spells, and give the label."""
    label = deck["label"]
    rows = [row for heading, entries in deck["groups"] if heading != "Lands" for row in entries]
    spells = [cards[place] for copies, place in rows for _ in range(copies)]
    main = "".join(filter(str.isupper, label))

    def left_out(colors):
        return sum(not casts(colors, spell) for spell in spells)

    assert len(spells) > 15
    assert left_out(label.upper()) == 0
    assert left_out(main) <= 5
    for color in label:
        needing = left_out(label.upper().replace(color.upper(), ""))
        if color.islower():
            assert 1 <= needing <= 3
        else:
            assert needing > 3 or left_out(main.replace(color, "")) > 5
    return label


def check_settling(settled, label, pick):
    taken = [pick.cards[c] for c in pick.draft.picks[0]]

    def fits(card):
        return is_colored(card) and casts(label.upper(), card)

    marks = [
        fits(card) if is_colored(card) and any(fits(pick.cards[c]) for c in pick.pack_at(t)) else None
        for t, card in enumerate(taken)
    ]

    def is_settled(turn):
        later = np.array([mark for mark in marks[turn:] if mark is not None])
        held = "".join(card.colors for card in taken[: turn + 1] if fits(card))
        has_colors = all(color in held for color in label if color.isupper())
        return marks[turn] and has_colors and (4 * later.cumsum() >= 3 * np.arange(1, len(later) + 1)).all()

    first = next((turn for turn in range(len(taken)) if is_settled(turn)), None)
    if first is None:
        assert settled is None
    else:
        assert settled == {
            "turn": first,
            "stays": marks[first:].count(True),
            "strays": marks[first:].count(False),
        }
