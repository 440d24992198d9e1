"""From a finished pod to its decks and its replay page."""

from pipeline.bots.pods import Pods
from pipeline.exports.decklists import Decklist, decklists
from pipeline.progress import progress
from pipeline.report.replay import Player, replay_page
from pipeline.steps.seating import Table


def decks_of(table: Table, pod: Pods) -> list[Decklist]:
    """Each seat's deck. All are built on the skilled pod's values, as `draftcal deck` builds them."""
    return decklists(table.rated, pod.picks[0])


def replay_of(
    table: Table, pod: Pods, decks: list[Decklist], seed: int, *, has_person: bool = False
) -> bytes:
    def player(seat: int, deck: Decklist) -> Player:
        if seat == 0 and has_person:
            return Player("you", table.first_seat, deck, is_person=True)
        bot = table.bot if seat else table.first_seat
        name = table.personality_names.get(seat, f"{table.pod if bot is table.bot else 'cohort'} bot")
        return Player(f"personality {name}" if name.isdecimal() else name, bot, deck)

    with progress("Writing the replay"):
        players = [player(seat, deck) for seat, deck in enumerate(decks)]
        return replay_page(table.rated, pod, players, f"{table.pod} pod · seed {seed}", table.cohort).encode()
