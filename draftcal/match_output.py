"""What `draftcal match` prints."""

import json

from pipeline.games.runner import causes_in_words
from pipeline.play.match import Match, Score
from pipeline.text.terminal import printable


def as_json(score: Score, match: Match) -> str:
    rate = score.win_rate
    answer = {
        "wins": score.wins,
        "losses": score.losses,
        "unfinished": score.causes.total(),
        "win_rate": rate.estimate if rate else None,
        "win_rate_low": rate.low if rate else None,
        "win_rate_high": rate.high if rate else None,
        "causes": score.causes,
        "unplayable": match.unplayable,
    }
    return json.dumps(answer, indent=2)


def summary(score: Score, match: Match) -> str:
    first, second = match.titles
    lines = [f"{first} won {score.wins:,} and lost {score.losses:,} against {second}."]
    if score.causes:
        lines.append(f"Unfinished: {causes_in_words(score.causes)}.")
    if match.unplayable:
        lines.append(
            f"Cards that the engine cannot play, which basic lands replaced: {len(match.unplayable)}."
        )
    rate = score.win_rate
    if rate:
        interval = f"{rate.low:.0%} to {rate.high:.0%}"
        lines.append(f"Its win rate is {rate.estimate:.0%}, with a 95% interval of {interval}.")
        if rate.low <= 0.5 <= rate.high:
            lines.append("These games do not show that either deck is better.")
        lines.append("The engine played both decks, so this is not a forecast for people.")
    return "\n".join(map(printable, lines))
