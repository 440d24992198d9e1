"""How human the bots look: whether a classifier can tell them from humans, or a simple policy can exploit them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Flags, Floats
from pipeline.bots.features import JOBS, Features, Reach
from pipeline.bots.model import BotModel, Ratings
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict
from pipeline.calibration import pools
from pipeline.calibration.accuracy import mean_by_draft
from pipeline.calibration.calibrate import FittedSet, LoopResult, PodSimulator, Stream
from pipeline.calibration.diagnostics import NAN, Check
from pipeline.calibration.pools import look_up
from pipeline.cards.card import PAIRS

FOLDS = 3

DRAFTS = 1000  # of each side, at most
SPELLS_A_DECK = 23
CERTAINTY = 30.0  # a scale on scores at which a policy has no noise to speak of
PATIENCE = 3.0  # the value that a first pick gives up to leave a card that is sure to wheel


def describe(drafts: Drafts, features: Features, apn: Floats, is_seen: Flags) -> dict[str, Floats]:
    """Describe each whole draft by about a hundred numbers, from its packs, its picks and the humans' APN.

    Packs are read only at the turns in `is_seen`, since some logs lack some.
    """
    shape = drafts.shape
    picks = drafts.picks
    packs = drafts.packs
    strength = pools.strength(apn, shape)
    on_offer = pools.look_up(strength.astype(np.float32), packs)
    taken = pools.look_up(strength, picks)
    best = on_offer.max(2)
    is_off = pools.off_color_picks(picks, features)
    by_turn = {
        "strength taken": taken,
        "strength given up": best - taken,
        "best card taken": taken == best,
        "best strength seen": best,
        "total strength seen": on_offer.sum(2),
        "rares seen": pools.look_up(features.is_rare, packs).sum(2),
        "off-colour picks": is_off,
        "off-colour strength": is_off * taken,
    }
    third = 3 * (shape.pick_numbers - 1) // shape.picks_per_round
    described = {
        f"{name}, pack {pack}, third {part + 1}": values[
            :, is_seen & (shape.pack_numbers == pack) & (third == part)
        ].sum(1)
        for name, values in by_turn.items()
        for pack in range(1, shape.rounds + 1)
        for part in range(3)
    }
    for name, values in (("cards", np.ones(len(strength))), ("strength", strength)):
        shares = pools.color_shares(picks, features, values).T
        described |= {f"{name} in colour {rank}": share for rank, share in enumerate(shares, 1)}
    described |= dict(zip(JOBS, pools.look_up(features.jobs, picks).sum(1).T, strict=True))
    return described | {
        "duplicates": pools.duplicates(picks, features),
        "rares taken": pools.look_up(features.is_rare, picks).sum(1),
        "basic lands": pools.look_up(features.is_basic, picks).sum(1),
    }


def auc(humans: dict[str, Floats], bots: dict[str, Floats]) -> tuple[float, float]:
    """Give the cross-validated AUC of the better of a linear and a boosted model, and its standard error."""
    # scikit-learn is slow to import, and most commands never get here.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    sides = [np.column_stack([*side.values()]).astype(float) for side in (humans, bots)]
    rows = np.concatenate(sides)
    is_bot = np.repeat([0, 1], [*map(len, sides)])
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(C=0.02, max_iter=500)),
        HistGradientBoostingClassifier(max_iter=60, max_depth=4, max_bins=31, early_stopping=False),
    )
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    with threadpool_limits(1):  # OpenMP's threads would spin beside the other stages
        scores = [
            cross_val_predict(model, rows, is_bot, cv=folds, method="decision_function") for model in models
        ]
    se = np.sqrt(sum(1 / len(side) for side in sides) / 12)
    return float(max(roc_auc_score(is_bot, each) for each in scores)), float(se)


@dataclass(frozen=True)
class Policy:
    name: str
    value: Floats  # of each card
    wheel_rate: Floats | float = 0.0  # the policy leaves such cards for later, the more so early in a pack

    def as_bot(self, like: BotModel) -> BotModel:
        """Make a bot that follows the policy, whatever its pool."""
        wait = PATIENCE * self.wheel_rate * np.ones(len(self.value))
        ratings = replace(Ratings.plain(self.value - wait / 2, len(like.features.strategies)), late_pack=wait)
        return BotModel(like.features, like.weights.filled(0.0, speculation=1.0), ratings, scale=CERTAINTY)


def pair_values(bot: BotModel) -> Floats:
    """Give each card's value in a deck of each pair, as (cards, pairs). One that it would not play has the least."""
    features = bot.features
    values = bot.ratings.value[:, : len(PAIRS)]
    is_played = (features.reach[:, : len(PAIRS)] == Reach.ON) & ~features.is_basic[:, None]
    filler = np.quantile(values[is_played], 0.05)
    return np.where(is_played, np.maximum(values, filler), filler)


def deck_strength(picks: Cards, bot: BotModel) -> Floats:
    """Give the mean value, by the bot's ratings, of the best 23 cards of each pool in its best pair."""
    return np.sort(look_up(pair_values(bot), picks), axis=1)[:, -SPELLS_A_DECK:].mean(1).max(1)


def policies(fitted: FittedSet) -> Iterator[Policy]:
    """Yield the policies to try: the best card, forcing each pair, and waiting for the wheel in the commonest."""
    values = pair_values(fitted.bot)
    wheel_rate = np.nan_to_num(fitted.humans.wheel_rate)
    yield Policy("best_card", values.max(1))
    for k, pair in enumerate(PAIRS):
        yield Policy(f"force_{pair}", values[:, k])
    favourite = fitted.bot.ratings.preference[: len(PAIRS)].argmax()
    yield Policy(f"wheel_{PAIRS[favourite]}", values[:, favourite], wheel_rate)


def replay(policy: BotModel, drafts: Drafts) -> Cards:
    """Give what a policy takes from logged packs. A card that it took is gone when that pack comes round again."""
    shape = drafts.shape
    rows = np.arange(len(drafts))
    scores = predict(policy, drafts, MEAN_PERSONALITY, 1).scores
    picks = drafts.picks.copy()
    for turn in np.flatnonzero((drafts.packs[:, :, 0] != NO_CARD).all(0)).tolist():
        pack = drafts.packs[:, turn]
        score = scores[:, turn]
        for earlier in range(turn - turn % shape.cards_per_round, turn):
            if (shape.pick_numbers[turn] - shape.pick_numbers[earlier]) % shape.pod_size == 0:
                is_copy = pack == picks[:, earlier, None]
                score[rows, is_copy.argmax(1)] -= 100 * CERTAINTY * is_copy.any(1)
        picks[:, turn] = pack[rows, np.where(pack == NO_CARD, -np.inf, score).argmax(1)]
    return picks


def exploit_checks(fitted: FittedSet, loop: LoopResult, simulator: PodSimulator) -> Iterator[Check]:
    """Measure the decks that each policy gets, from the humans' packs and from a calibrated pod.

    Logged packs cannot react to a policy. So `policy_` sets them beside a cohort bot's logs, like for like, and
    `played_` gives what the policy gets in a seat of its own.
    """
    humans = fitted.sample[(fitted.sample.picks != NO_CARD).all(1)]
    count = min(DRAFTS, max(simulator.pods // 8, 2))  # a calibration with few pods checks few drafts
    humans = humans[:: max(len(humans) // count, 1)]
    logs = simulator.draft(loop.bot, Stream.EXPLOITS, pods=count, first_seat=loop.seat).drafts(slice(1))
    if len(humans) < 2:
        return

    def mean_strength(player: BotModel, drafts: Drafts) -> tuple[float, float]:
        strength = deck_strength(replay(player, drafts), fitted.bot)
        return mean_by_draft(strength, np.ones(len(drafts)), drafts.weights)

    for policy in policies(fitted):
        player = policy.as_bot(fitted.bot)
        human, human_se = mean_strength(player, humans)
        logged, logged_se = mean_strength(player, logs)
        yield Check(f"policy_{policy.name}", human, logged, float(np.hypot(human_se, logged_se)))
        pools = simulator.draft(loop.bot, Stream.EXPLOITS, pods=count, first_seat=player).picks[:, 0]
        played = deck_strength(pools, fitted.bot)
        yield Check(f"played_{policy.name}", NAN, played.mean(), played.std() / np.sqrt(count))
