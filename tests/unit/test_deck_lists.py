from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.pools import read_pool
from pipeline.decks.builder import Deck
from pipeline.errors import RefusedFileError
from pipeline.exports.decklists import WRITERS, Decklist

NAMES = ("Bespoke Bō", "Fire // Ice", "Toby, Beastie Befriender", "Pool", "1996 World Champion", "Island")
CARDS = [Card(name, type_line="Basic Land" if name == "Island" else "Instant") for name in NAMES]
INDEX = CardIndex(CARDS)
POOL = {"Bespoke Bō": 2, "Fire // Ice": 1, "Toby, Beastie Befriender": 3}
TOBY = NAMES[2]

FORMS = {
    "arena": f"About\nName My deck\n\nDeck\n2 Bespoke Bō (TMT) 31\n1 {TOBY} (DSK) 35\n8 Island (DSK) 279\n\n"
    f"Sideboard\n1 Fire // Ice (MH2) 290\n2 {TOBY} (DSK) 35\n",
    "arena with a companion": f"Companion\n1 {TOBY}\n\nDeck\n2 Bespoke Bō\n1 Fire // Ice\n\nSideboard\n3 {TOBY}\n",
    "mtgo": f"2 Bespoke Bo\n1 Fire/Ice\n9 Swamp\n\n3 {TOBY}\n",
    "mtgo .dek": '<?xml version="1.0"?>\n<Deck>\n<Cards CatID="1" Quantity=\'2\' Name="Bespoke B&#333;" />\n'
    f'<Cards Quantity="1" Sideboard="true" Name="Fire/Ice" />\n<Cards Quantity="3" Name="{TOBY}" />\n</Deck>',
    "mtgo .csv": f'Card Name,Quantity,ID #,Sideboarded\nBespoke Bo,2,7,No\nFire/Ice,1,8,Yes\n"{TOBY}",3,9,No\n',
    "forge": f"[metadata]\nName=Pool\n[Main]\n2 Bespoke Bō|TMT|1\n[Sideboard]\n1 Fire // Ice\n3 {TOBY}|DSK\n",
    "xmage": f"NAME:Mine\n2 [TMT:31] Bespoke Bō\n1 [MH2:290] Fire // Ice\nSB: 3 [DSK:35] {TOBY}\n",
    "xmage with facts": f"AUTHOR:Ann\nEVENT: Friday 2\nFormat: Draft\n2 [TMT:31] Bespoke Bō\nFIRE: 1\n3 {TOBY}",
    "tags": f"2 Bespoke Bō (TMT) 31 #Gear #!Good one\n1x Fire // Ice (mh2) 2 [Burn] ^Have,#37d67a^\n{TOBY} x3 #2drop",
    "no-break spaces": f"2 Bespoke Bō (TMT) 31\n1 Fire // Ice\n3 {TOBY}".replace(" ", "\xa0"),
    "finishes": f"2 Bespoke Bō <showcase> [TMT] (F)\n1 Fire // Ice (MH2) 290 *F* #Burn\n3 {TOBY} *CMDR*",
    "a numbered list": f"1. Bespoke Bō\n2. Bespoke Bō\n3) Fire // Ice\n4. {TOBY} x3",
    "rising counts": f"1x Fire // Ice\n2x Bespoke Bō\n3 x {TOBY}",
    "csv with an unquoted comma": f"Name,Quantity,Set\nBespoke Bō,2,TMT\nFire // Ice,1,\n{TOBY},3,DSK\n",
    "counts before": f"# mine\n2x bespoke bo\n Fire\n3 x {TOBY.upper()}\n",
    "counts after": f"Creatures (3)\n- {TOBY} x3\n\nSpells:\nBespoke Bō\t2\nFire // Ice, 1\n",
    "counts in brackets": f"{TOBY} (3)\nBespoke Bō (x2)\nFire // Ice 1x\n",
    "counts after a space": f"{TOBY} 3\nBespoke Bō 2\nFire // Ice: 1\n",
    "a line a copy": f"Bespoke Bō\n{TOBY}\nFire // Ice\n{TOBY}\nBespoke Bō\n{TOBY}",
    "csv": f'quantity,name\n2,Bespoke Bō\n1,Fire // Ice\n3,"{TOBY}"\n0,Pool\n',
    "csv from a spreadsheet": f"My pool;;\n\nQty;Set;Card\n2.0;TMT;Bespoke Bō\n;;\n1;;Fire // Ice\n3;;{TOBY}\n"
    "6;;Total\n",
    "csv with a longer heading": f"Name\tQuantity owned\nBespoke Bō\t2\nFire // Ice\t1\n{TOBY}\t3\n",
    "csv with no header": f'"Bespoke Bō",2\n"Fire // Ice",1\n"{TOBY}","3"\n',
    "csv with no counts": "name,set\n" + "".join(f'"{name}",X\n' * n for name, n in POOL.items()),
}


def named(text):
    return Counter(NAMES[place] for place in read_pool(text, INDEX))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_pool_is_the_same_pool(form):
    assert named(FORMS[form]) == POOL


def test_a_name_may_look_like_a_heading_or_a_count():
    assert named("Pool\n1996 World Champion\n2 1996 World Champion") == {"Pool": 1, "1996 World Champion": 3}


def test_each_unknown_name_is_given_with_its_line_and_nearest_match():
    with pytest.raises(RefusedFileError) as refusal:
        named("1 Fire // Ice\n2 Bespoak Bow (TMT) 31\n\n1 Tobi Beast Befriender")
    first, second = str(refusal.value).splitlines()[1:]
    assert "line 2" in first
    assert "'Bespoak Bow'" in first
    assert "Did you mean 'Bespoke Bō'" in first
    assert "line 4" in second
    assert TOBY in second


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cards"),
        ("17 Island", "no cards"),
        ("1 Black Lotus", "Check --set"),
        ("1 Pool\n-2 Fire", "line 2 has '-2' copies"),
        ("1.5 Fire", "whole number"),
        ("name,quantity\nFire,two", "line 2 has 'two' copies"),
        ("name,how many\nFire,2\nPool,1", "'how many'"),
        ("1\tFire\n2\tPool\n3\tFire", "begin 1, 2, 3, which may be row numbers"),
        ("2 Fire\n3 Pool\n5 Fire\n6 Pool\n7 Fire", "row numbers"),
        ("1 Fire\nFRIE: 2", "line 2: .*'FRIE'"),
        ("PK\x03\x04", "workbook"),
        ("99999999999 Fire", "Check its counts"),
    ],
)
def test_a_bad_pool_is_refused_with_the_cause(text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        named(text)


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from(list(FORMS.values())), st.integers(0, 150), st.text('0129x,;\t\n"<[(|/- é', max_size=6)
)
def test_a_damaged_pool_is_read_or_refused(text, at, damage):
    try:
        assert set(named(text[:at] + damage + text[at + 1 :])) <= set(NAMES)
    except RefusedFileError as error:
        assert "line" in str(error) or "Check" in str(error) or "Name" in str(error)


DECK = Deck("U", "R", (0, 1, 0), (), (0, 30, 0, 7, 0), (), 3, 20, 0.0)
LIST = Decklist.of("GEN", CARDS, [0, 0, 1, 2, 2, 2, 5], DECK)
MAIN = "2 Bespoke Bō\n1 Fire // Ice\n30 Island\n7 Mountain\n"
WRITTEN = {
    "arena": f"Deck\n{MAIN}\nSideboard\n3 {TOBY}\n",
    "mtgo": f"{MAIN.replace(' // ', '/')}\n3 {TOBY}\n",
    "forge": f"[metadata]\nName=GEN Ur\n[Main]\n{MAIN}[Sideboard]\n3 {TOBY}\n",
}


@pytest.mark.parametrize("program", WRITERS)
def test_a_deck_is_written_as_its_program_reads_it_and_reads_back_as_the_pool(program):
    assert WRITERS[program](LIST) == WRITTEN[program]
    assert named(WRITTEN[program]) == POOL
