"""Who plays whom in a pod."""


def pairings(seats: int, rounds: int) -> list[tuple[int, int]]:
    """Pair the seats, numbered from 1, for the first rounds of a round robin. In an odd pod one seat sits out each."""
    places = seats + seats % 2
    circle = list(range(1, places))
    pairs: list[tuple[int, int]] = []
    for _ in range(min(rounds, places - 1)):
        order = [places, *circle]
        pairs += zip(order[: places // 2], reversed(order), strict=False)
        circle = [*circle[1:], circle[0]]
    return [pair for pair in pairs if max(pair) <= seats]
