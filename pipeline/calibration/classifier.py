"""Can a classifier tell a bot's draft from a human's?"""

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import Drafts, Flags, Floats
from pipeline.bots.features import JOBS, Features
from pipeline.calibration import pools

FOLDS = 3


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
