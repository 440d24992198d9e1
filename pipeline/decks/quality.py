"""What makes a deck win: its cards' values, its pilot, and whatever curve, roles and synergy add to those."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.decks.mana import COLOR_COUNT
from pipeline.decks.plans import PAIR_MASKS, USUAL_SPELLS
from pipeline.decks.values import DeckValues, PlayedDecks

FEWEST_EVENTS = 50
FEWEST_PILOT_GAMES = 50  # a shorter career's win rate is largely made of the very games to be explained
FAMILY_ERROR_RATE = 0.05  # the chance that any term at all is called supported by luck
LEAST_SD = 1e-3  # of a term; fitted synergies shrink to all but 0 in a thin set
DECKS_AT_ONCE = 2000


@dataclass(frozen=True)
class DeckEffect:
    """What one more unit of the term adds to the log-odds of winning a game, the other terms held."""

    term: str
    estimate: float
    se: float
    is_supported: bool


def deck_effects(table: DeckValues, played: PlayedDecks) -> list[DeckEffect]:
    """Regress the log-odds of winning on `deck_terms` and skill, with errors clustered by event.

    It is empty if the events are too few, and leaves out a term that hardly varies or that the others determine.
    """
    if len(np.unique(played.event)) < FEWEST_EVENTS or played.wins.sum() in (0, played.games.sum()):
        return []
    is_rated = (played.pilot_games >= FEWEST_PILOT_GAMES) & ~np.isnan(played.pilot_win_rate)
    skill = np.where(is_rated, logit(np.clip(played.pilot_win_rate, 0.2, 0.8)), 0)
    terms = _independent({"is_rated": 1.0 * is_rated, "skill": skill} | deck_terms(table, played.cards))
    names = [name for name in terms if name != "is_rated"]
    if not names:
        return []
    threshold = ndtri(1 - FAMILY_ERROR_RATE / 2 / len(names))
    estimates, errors = _regress(np.column_stack(list(terms.values())), played)
    return [
        DeckEffect(name, float(estimate), float(se), bool(abs(estimate) > threshold * se))
        for name, estimate, se in zip(terms, estimates, errors, strict=True)
        if name in names
    ]


def deck_terms(table: DeckValues, decks: Cards) -> dict[str, Floats]:
    """Measure each deck. Values are summed in its pair and then divided by 23, as is its synergy."""
    parts = [
        _terms(table, decks[start : start + DECKS_AT_ONCE]) for start in range(0, len(decks), DECKS_AT_ONCE)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _terms(table: DeckValues, decks: Cards) -> dict[str, Floats]:
    copies = np.zeros((len(decks), len(table.value)))
    rows, positions = np.nonzero(decks != NO_CARD)
    np.add.at(copies, (rows, decks[rows, positions]), 1)
    copies *= table.is_spell
    cast = copies @ table.needs.castable.T  # (decks, masks)
    pair = cast[:, PAIR_MASKS].argmax(1)
    own = (table.enables * table.rewards).sum(1)
    synergy = ((copies @ table.enables) * (copies @ table.rewards)).sum(1) - copies @ own
    return {
        "card_values": (copies @ table.value)[np.arange(len(decks)), pair] / USUAL_SPELLS,
        "mana_value": copies @ table.mana_value / np.maximum(copies.sum(1), 1),
        "cheap_creatures": copies @ (table.has_role("creature") & (table.mana_value <= 2)),
        "creatures": copies @ table.has_role("creature"),
        "removal": copies @ table.has_role("removal"),
        "tricks": copies @ table.has_role("trick"),
        "card_draw": copies @ table.has_role("draw"),
        "synergy": synergy / np.sqrt(USUAL_SPELLS) / USUAL_SPELLS,
        "extra_colors": np.maximum(np.where(cast == cast[:, -1:], COLOR_COUNT, np.inf).min(1) - 2, 0),
    }


def _independent(terms: dict[str, Floats]) -> dict[str, Floats]:
    kept: dict[str, Floats] = {}
    for name, column in terms.items():
        columns = np.column_stack([np.ones(len(column)), *kept.values(), column])
        if column.std() > LEAST_SD and np.linalg.matrix_rank(columns) == columns.shape[1]:
            kept[name] = column
    return kept


def _regress(terms: Floats, played: PlayedDecks) -> tuple[Floats, Floats]:
    """Fit the slopes, and give their sandwich errors. A wide prior keeps them finite where a term tells all."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and building decks does without

    scale = terms.std(0)
    standard = (terms - terms.mean(0)) / scale
    model = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(
        np.vstack([standard, standard]),
        np.repeat([1, 0], len(played)),
        sample_weight=np.concatenate([played.wins, played.games - played.wins]),
    )
    design = np.column_stack([standard, np.ones(len(played))])
    chance = expit(model.decision_function(standard))
    inverse = np.linalg.pinv(design.T * (played.games * chance * (1 - chance)) @ design)
    scores = np.zeros((played.event.max() + 1, design.shape[1]))
    np.add.at(scores, played.event, design * (played.wins - played.games * chance)[:, None])
    # With few events the sandwich can come out too small, so it may not fall below the plain error.
    variance = np.maximum(np.diag(inverse @ scores.T @ scores @ inverse), np.diag(inverse))
    return model.coef_[0] / scale, np.sqrt(variance[:-1]) / scale
