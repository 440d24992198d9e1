"""The bot of docs/ratings-json.md, step by step. It uses only that page and the standard library."""

from collections import defaultdict
from math import exp, log, sqrt
from statistics import NormalDist
from zlib import crc32

CURVE_NEED = {"one": 1, "two": 0.6, "three": 0.2, "four": -0.2, "five": -0.6, "six_plus": -1}


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


class PlainBot:
    """One seat. Each turn, call `observe_pack` and then `add_to_pool`."""

    def __init__(self, file, pod="skilled", traits=(), taste_seed=0):
        self.cards = file["cards"]
        self.shape = file["shape"]
        self.is_full = file["model"] == "full"
        self.w, self.b, self.p = w, b, p = file["weights"], file["bots"][pod], defaultdict(float, traits)
        self.taste_seed = taste_seed
        self.tastes = defaultdict(float, b["tastes"] if taste_seed else ())
        self.own_preference = [
            2 / len(colors) * sum(p[f"prefers_{x}"] for x in colors)
            + (p["fixing"] + self.tastes["many_colors"]) * (len(colors) > 2)
            for colors in (strategy["colors"] for strategy in file["strategies"])
        ]
        own_need = {"creature": p["roles"], "fixing": p["fixing"]}
        self.own_need = [own_need.get(job, p["curve"] * CURVE_NEED.get(job, 0)) for job in file["jobs"]]
        self.castable = [
            [r if r < 2 else 1 / (1 + exp(-w["reach"][r - 2])) for r in card["reach"]] for card in self.cards
        ]
        self.ks = range(len(self.own_preference))
        (base, slope) = w["worth"]
        self.worth = [
            [castable[k] * log(1 + exp(base + slope * (rating + offset[k]))) for k in self.ks]
            for castable, rating, offset in zip(self.castable, b["rating"], b["offset"], strict=True)
        ]
        self.per_round = self.shape["pack_size"] - self.shape["cards_left"]
        self.turns = self.shape["rounds"] * self.per_round
        self.scale = sqrt(sum(self.raw_sharpness(t) ** 2 for t in range(self.turns)) / self.turns)
        self.pool, self.seen, self.passed = ([0.0 for _ in self.ks] for _ in range(3))
        self.taken = []

    @property
    def t(self):
        return min(len(self.taken), self.turns - 1)

    def progress(self, t):
        return t / max(self.turns - 1, 1)

    def late(self, t):
        return t % self.per_round / max(self.shape["pack_size"] - 1, 1)

    def curve(self, name, t=None):
        knots = self.w[name]
        position = self.progress(self.t if t is None else t) * (len(knots) - 1)
        i = min(int(position), len(knots) - 2)
        return knots[i] + (position - i) * (knots[i + 1] - knots[i])

    def raw_sharpness(self, t):
        return exp(
            self.curve("sharpness", t) + dot(self.w["late_sharpness"], [self.late(t), self.late(t) ** 2])
        )

    def observe_pack(self, pack):
        """The cards' scores, and whether the rails allow each."""
        p = self.p
        w = self.curve
        self.offer = [(0.001 + sum(self.worth[c][k] ** 4 for c in pack)) ** 0.25 for k in self.ks]
        self.logits = []
        for k in self.ks:
            self.seen[k] += self.late(self.t) * self.offer[k]
            logits = (
                self.b["preference"][k]
                + self.own_preference[k]
                + exp(w("commit") + p["commitment"]) * self.pool[k]
            )
            if self.is_full:
                logits += (w("received") + p["signals_received"]) * self.seen[k]
                logits -= (w("given") + p["signals_given"]) * self.passed[k]
            self.logits.append(logits)
        odds = [exp(logits - max(self.logits)) for logits in self.logits]
        self.p_strategy = [each / sum(odds) for each in odds]
        sharpness = self.raw_sharpness(self.t) / self.scale * (1 + self.tastes["sharpening"])
        scores = [sharpness * (self.core(c) + self.is_full * self.further(c)) + self.taste(c) for c in pack]
        return scores, self.allowed(pack)

    def taste(self, c):
        hashed = (crc32(self.cards[c]["name"].encode()) ^ self.taste_seed) * 2654435761 % 2**32
        return self.tastes["taste_sd"] * NormalDist().inv_cdf((hashed // 2**24 + 0.5) / 256)

    def newness(self, c):
        colors = self.cards[c]["spell_colors"]
        if not colors:
            return 0
        fewest = min(sum(color in self.cards[x]["spell_colors"] for x in self.taken) for color in colors)
        return 1 / sqrt(1 + fewest) - 1 / sqrt(1 + self.t / 12)

    def p_cast(self, c):
        return dot(self.p_strategy, self.castable[c])

    def core(self, c):
        rating = self.b["rating"][c] * (1 + self.p["card_values"])
        uncast = (self.curve("speculation") - 1) * rating + self.curve("off_color") + self.p["speculation"]
        in_pairs = sum(self.p_strategy[k] * self.castable[c][k] * self.b["offset"][c][k] for k in self.ks)
        return rating + in_pairs + (1 - self.p_cast(c)) * uncast

    def need(self, j):
        doers = [self.cards[x] for x in self.taken if self.cards[x]["jobs"][j]]
        filled = sum(self.p_strategy[k] for card in doers for k in self.ks if card["reach"][k] in (1, 6, 7))
        return self.progress(self.t) * self.w["pace"][j] + self.own_need[j] - self.w["satiety"][j] * filled

    def further(self, c):
        b = self.b
        w = self.curve
        t = self.t
        p_strategy = self.p_strategy
        card = self.cards[c]
        p_cast = self.p_cast(c)
        p_uncast = 1 - self.p_cast(c)
        lead = [p_strategy[k] * (self.logits[k] - dot(p_strategy, self.logits)) for k in self.ks]
        cut = [p_strategy[k] * (dot(p_strategy, self.offer) - self.offer[k]) for k in self.ks]
        duplicate = w("duplicate") + self.tastes["duplicate"]
        synergy = sum(dot(b["enables"][x], b["rewards"][c]) + duplicate * (x == c) for x in self.taken)
        deck_bonus = sum(self.need(j) for j, does in enumerate(card["jobs"]) if does) + synergy / sqrt(t + 3)
        is_rare = card["rarity"] in ("rare", "mythic")
        return (
            w("pool_gain") * dot(self.castable[c], lead)
            + w("cutting") * dot(self.castable[c], cut)
            + w("hedge") * p_cast * p_uncast
            + is_rare
            * (
                w("rare")
                + self.p["rare_drafting"]
                + self.tastes["rare_bonus"]
                + w("rare_off_color") * p_uncast
            )
            + b["late_draft"][c] * (self.progress(t) - 0.5)
            + b["late_pack"][c] * (self.late(t) - 0.5)
            + (b["gamble"][c] + w("new_color") * self.newness(c)) * p_uncast
            + (0.3 + 0.7 * p_cast) * deck_bonus
        )

    def allowed(self, pack):
        def is_basic(c):
            front = self.cards[c]["type_line"].split(" // ")[0]
            return "Basic" in front and "Land" in front

        tier = self.b["tier"]
        if tier is None:
            return [True] * len(pack)
        bars_filler = any(tier[c] == 1 and (self.t < 3 or self.p_cast(c) >= 0.75) for c in pack)
        bars_basics = self.late(self.t) < 0.5 and not all(map(is_basic, pack))
        return [not ((bars_filler and tier[c] == -1) or (bars_basics and is_basic(c))) for c in pack]

    def add_to_pool(self, c):
        retention = 1 - self.curve("forgetting") + self.p["stubbornness"]
        for k in self.ks:
            self.pool[k] = retention * (self.pool[k] + self.worth[c][k])
            self.passed[k] = retention * (self.passed[k] + self.offer[k] - self.worth[c][k])
            self.seen[k] *= retention
        self.taken.append(c)
