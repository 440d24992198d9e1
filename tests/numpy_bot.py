"""The bot in plain vectorised NumPy: the simulator's test oracle, and its rival in the benchmark."""

import numpy as np

from pipeline.bots.drafts import passing_order
from pipeline.bots.packed import tables_of
from pipeline.bots.scoring import OFF_COLOR_WANT, PLAYABLE, RULED_OUT, TINY


def softmax(scores):
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class Seats:
    """Many seats that all pick at once. Vectors are cut down to the strategies that the bot has."""

    def __init__(self, bot, shape, styles):
        tables, lanes = tables_of(bot, shape), len(bot.features.strategies)
        by_strategy = ("castable", "bonus", "worth", "signal", "is_on", "preference")
        self.card, self.turns, self.style = (
            {
                name: np.ascontiguousarray(t[name][:, :lanes] if name in by_strategy else t[name])
                for name in t.dtype.names
            }
            for t in (tables.cards, tables.turns, styles)
        )
        self.style = {name: each if each.ndim == 2 else each[:, None] for name, each in self.style.items()}
        self.is_full, self.has_rails, seats = tables.is_full, tables.has_rails, len(styles)
        self.pool, self.seen, self.passed = np.zeros((3, seats, lanes), np.float32)
        self.theme = np.zeros((seats, 16), np.float32)
        self.jobs_done = np.zeros((seats, lanes, 16), np.float32)
        self.copies = np.zeros((seats, len(bot.features)), np.float32)

    def score(self, t, packs):
        card, style, turn = self.card, self.style, {name: each[t] for name, each in self.turns.items()}

        def dot(vectors, name):
            return np.einsum("sk,sck->sc", vectors, card[name][packs])

        lean = turn["preference"] + style["preference"] + turn["commit"] * (1 + style["commit"]) * self.pool
        if self.is_full:
            self.offer = (TINY + card["signal"][packs].sum(1)) ** 0.25
            self.seen += turn["lateness"] * self.offer
            lean += (turn["received"] + style["received"]) * self.seen - (
                turn["given"] + style["given"]
            ) * self.passed
        chance = softmax(lean)
        casting, rating = dot(chance, "castable"), card["rating"][packs] * (1 + style["card_values"])
        missing = 1 - casting
        score = rating + dot(chance, "bonus")
        score += missing * ((turn["speculation"] - 1) * rating + turn["off_color"] + style["off_color"])
        if self.is_full:
            lead, depth = (x - (chance * x).sum(1, keepdims=True) for x in (lean, self.offer))
            need = (
                turn["urge"]
                + style["urge"]
                - turn["satiety"] * np.einsum("sk,skj->sj", chance, self.jobs_done)
            )
            synergy = dot(self.theme, "rewards") + turn["duplicate"] * np.take_along_axis(
                self.copies, packs, 1
            )
            score += dot(chance * (turn["pool_gain"] * lead - turn["cutting"] * depth), "castable")
            score += turn["hedge"] * casting * missing + card["gamble"][packs] * missing
            score += card["is_rare"][packs] * (
                turn["rare"] + style["rare"] + turn["rare_off_color"] * missing
            )
            score += sum(card[name][packs] * turn[name] for name in ("late_draft", "late_pack"))
            score += (casting + OFF_COLOR_WANT * missing) * (dot(need, "jobs") + turn["synergy"] * synergy)
        score *= turn["sharpness"]
        if self.has_rails:
            tier, is_basic = card["tier"][packs], card["is_basic"][packs] > 0
            has_bomb = ((tier > 0) & ((casting >= PLAYABLE) | bool(turn["is_opening"]))).any(1, keepdims=True)
            score[has_bomb & (tier < 0)] = RULED_OUT
            score[is_basic & ~is_basic.all(1, keepdims=True) & bool(turn["is_early"])] = RULED_OUT
        return score

    def take(self, t, picks):
        card, keep = self.card, self.turns["keep"][t] + self.style["keep"]
        self.pool = keep * (self.pool + card["worth"][picks])
        if self.is_full:
            self.passed = keep * (self.passed + self.offer - card["worth"][picks])
            self.seen *= keep
            self.theme += card["enables"][picks]
            self.jobs_done += card["is_on"][picks, :, None] * card["jobs"][picks, None, :]
            self.copies[np.arange(len(picks)), picks] += 1


def draft_pods(bot, shape, packs, dice, styles):
    """What the kernel of that name does to `packs`."""
    packs, openers = packs.astype(np.intp), passing_order(shape)
    seats, everyone = Seats(bot, shape, styles.ravel()), np.arange(styles.size)
    for t in range(shape.turns):
        round_, place = divmod(t, shape.cards_per_round)
        held = packs[:, round_, openers[:, t], place:].reshape(styles.size, -1)
        reached = softmax(seats.score(t, held)).cumsum(1)
        choice = (reached[:, :-1] <= dice[:, :, t].reshape(-1, 1)).sum(1)
        picks = held[everyone, choice]
        held[everyone, choice], held[:, 0] = held[:, 0], picks
        packs[:, round_, openers[:, t], place:] = held.reshape(*styles.shape, -1)
        seats.take(t, picks)
    return packs
