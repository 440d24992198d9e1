"""The bot in plain vectorised NumPy: the simulator's test oracle, and its rival in the benchmark."""

import numpy as np

from pipeline.bots.drafts import passing_order
from pipeline.bots.packed import PackedBot
from pipeline.bots.scoring import OFF_COLOR_SHARE, PLAYABLE, RULED_OUT, TASTE_MULTIPLIER, TASTES, TINY


def softmax(scores):
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class Seats:
    """Many seats that all pick at once. Vectors are cut down to the strategies that the bot has."""

    def __init__(self, bot, shape, personalities):
        packed = PackedBot.of(bot, shape)
        strategies = len(bot.features.strategies)
        by_strategy = ("castable", "offset", "pool_weight", "signal", "is_on", "preference")
        self.card, self.turns, self.traits = (
            {
                name: np.ascontiguousarray(t[name][:, :strategies] if name in by_strategy else t[name])
                for name in t.dtype.names
            }
            for t in (packed.cards, packed.turns, personalities)
        )
        self.traits = {name: each if each.ndim == 2 else each[:, None] for name, each in self.traits.items()}
        self.is_full = packed.is_full
        self.has_rails = packed.has_rails
        seats = len(personalities)
        self.pool, self.seen, self.passed = np.zeros((3, seats, strategies), np.float32)
        self.synergy = np.zeros((seats, 16), np.float32)
        self.role_counts = np.zeros((seats, strategies, 16), np.float32)
        self.copies = np.zeros((seats, len(bot.features)), np.float32)
        self.colors = np.zeros((seats, 16), np.float32)
        hashes = (packed.taste_keys ^ self.traits["taste_seed"].astype(np.uint32)) * TASTE_MULTIPLIER
        self.tastes = self.traits["taste_sd"] * TASTES[hashes >> 24]

    def score(self, t, packs):
        card = self.card
        traits = self.traits
        turn = {name: each[t] for name, each in self.turns.items()}

        def dot(vectors, name):
            return np.einsum("sk,sck->sc", vectors, card[name][packs])

        logits = (
            turn["preference"]
            + traits["preference"]
            + turn["commitment"] * (1 + traits["commitment"]) * self.pool
        )
        if self.is_full:
            self.offer = (TINY + card["signal"][packs].sum(1)) ** 0.25
            self.seen += turn["lateness"] * self.offer
            logits += (turn["received"] + traits["received"]) * self.seen - (
                turn["given"] + traits["given"]
            ) * self.passed
        p_strategy = softmax(logits)
        p_cast = dot(p_strategy, "castable")
        rating = card["rating"][packs] * (1 + traits["card_values"])
        p_uncast = 1 - p_cast
        score = rating + dot(p_strategy, "offset")
        score += p_uncast * ((turn["speculation"] - 1) * rating + turn["off_color"] + traits["off_color"])
        if self.is_full:
            lead, depth = (x - (p_strategy * x).sum(1, keepdims=True) for x in (logits, self.offer))
            need = (
                turn["need"]
                + traits["need"]
                - turn["need_decay"] * np.einsum("sk,skj->sj", p_strategy, self.role_counts)
            )
            synergy = dot(self.synergy, "synergy_target") + (
                turn["duplicate"] + traits["duplicate"]
            ) * np.take_along_axis(self.copies, packs, 1)
            score += dot(p_strategy * (turn["lead_bonus"] * lead - turn["cut_bonus"] * depth), "castable")
            score += turn["stay_open_bonus"] * p_cast * p_uncast + card["off_color_offset"][packs] * p_uncast
            newness = (card["colors"][packs] / np.sqrt(1 + self.colors[:, None])).max(2)
            score += (
                turn["new_color"] * (newness - turn["usual_newness"] * card["has_color"][packs]) * p_uncast
            )
            score += card["is_rare"][packs] * (
                turn["rare_bonus"] + traits["rare_bonus"] + turn["rare_off_color"] * p_uncast
            )
            score += (
                card["late_draft"][packs] * turn["draft_stage"]
                + card["late_pack"][packs] * turn["pack_stage"]
            )
            score += (p_cast + OFF_COLOR_SHARE * p_uncast) * (
                dot(need, "roles") + turn["synergy_scale"] * synergy
            )
        score *= turn["inverse_temperature"] * (1 + traits["sharpening"])
        score += np.take_along_axis(self.tastes, packs, 1)
        if self.has_rails:
            tier = card["tier"][packs]
            is_basic = card["is_basic"][packs] > 0
            has_bomb = ((tier > 0) & ((p_cast >= PLAYABLE) | bool(turn["is_opening"]))).any(1, keepdims=True)
            score[has_bomb & (tier < 0)] = RULED_OUT
            score[is_basic & ~is_basic.all(1, keepdims=True) & bool(turn["is_early"])] = RULED_OUT
        return score

    def add_to_pool(self, t, picks):
        card = self.card
        retention = self.turns["retention"][t] + self.traits["retention"]
        self.pool = retention * (self.pool + card["pool_weight"][picks])
        if self.is_full:
            self.passed = retention * (self.passed + self.offer - card["pool_weight"][picks])
            self.seen *= retention
            self.synergy += card["synergy_source"][picks]
            self.colors += card["colors"][picks]
            self.role_counts += card["is_on"][picks, :, None] * card["roles"][picks, None, :]
            self.copies[np.arange(len(picks)), picks] += 1


def draft_pods(bot, shape, packs, uniforms, personalities):
    """Do to a copy of `packs` what the kernel of this name does."""
    packs = packs.astype(np.intp)
    openers = passing_order(shape)
    seats = Seats(bot, shape, personalities.ravel())
    everyone = np.arange(personalities.size)
    for t in range(shape.turns):
        round_, position = divmod(t, shape.cards_per_round)
        held = packs[:, round_, openers[:, t], position:].reshape(personalities.size, -1)
        reached = softmax(seats.score(t, held)).cumsum(1)
        choice = (reached[:, :-1] <= uniforms[:, :, t].reshape(-1, 1)).sum(1)
        picks = held[everyone, choice]
        held[everyone, choice] = held[:, 0]
        held[:, 0] = picks
        packs[:, round_, openers[:, t], position:] = held.reshape(*personalities.shape, -1)
        seats.add_to_pool(t, picks)
    return packs
