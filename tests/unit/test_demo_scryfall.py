from pipeline.cards.card import Card
from pipeline.cards.files import card_reader_for
from pipeline.demo.files import write_cards

PRINTED = {"rarity": "rare", "printing_set": "GEN", "collector_number": "7", "oracle_id": "abc"}
CARDS = (
    Card(
        "Oak",
        colors="G",
        mana_cost="{1}{G}",
        mana_value=2,
        type_line="Creature",
        oracle_text="Reach",
        full_name="Oak",
        color_identity="G",
        produced_mana="G",
        power="1",
        toughness="3",
        **PRINTED,
    ),
    Card(
        "Up // Down",
        colors="WB",
        mana_cost="{W} // {B}",
        mana_value=2,
        type_line="Instant // Sorcery",
        oracle_text="Rise.\n//\nFall.",
        full_name="Up // Down",
        color_identity="WB",
        **PRINTED,
    ),
    Card(
        "Seed",
        colors="U",
        mana_cost="{U}",
        mana_value=1,
        type_line="Creature // Land",
        oracle_text="Grow.\n//\nStay.",
        full_name="Seed // Tree",
        color_identity="U",
        power="0",
        toughness="1",
        **PRINTED,
    ),
)


def test_written_cards_read_back_as_they_were(tmp_path):
    path = tmp_path / "cards.json"
    write_cards(path, CARDS)
    with path.open("rb") as stream:
        printings = list(card_reader_for(path.read_bytes()).read(stream))
    assert tuple(printing.card for printing in printings) == CARDS
