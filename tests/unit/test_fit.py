from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD
from pipeline.bots.features import Reach
from pipeline.bots.model import CORE_RATINGS, CORE_WEIGHTS
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict
from pipeline.calibration.fit import TOLERANCE, Objective, Prior, fit
from pipeline.calibration.likelihood import log_loss
from pipeline.cards.card import PAIRS
from tests.bots import CORE_WORLD, WORLD, blank_prior, busy_bot, correlation

pytestmark = pytest.mark.slow

BOT = replace(busy_bot(), tiers=None)
NAMES = [*BOT.weights.arrays(), *BOT.ratings.arrays()]


def gappy_drafts():
    """With a missing pack, a missing turn, an auto-pick, and unequal weights."""
    drafts = WORLD.drafts(30)
    drafts.packs[::2, 0] = drafts.packs[::3, 20] = drafts.picks[::3, 20] = NO_CARD
    is_choice = (drafts.packs[..., 0] != NO_CARD) & (np.arange(42) != 5)
    return replace(drafts, is_choice=is_choice, weights=np.linspace(0.2, 1, 30))


def test_the_fit_s_loss_is_that_of_the_bot_s_own_scores():
    drafts = gappy_drafts()
    objective = Objective(drafts, Prior(BOT, BOT.weights.filled(1), BOT.ratings.filled(1)))
    expected = drafts.weights @ predict(BOT, drafts, MEAN_PERSONALITY).log_losses.sum(1) / objective.choices
    assert objective(objective.mean)[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "is_core"),
    [*((name, False) for name in NAMES), *((name, True) for name in CORE_WEIGHTS + CORE_RATINGS)],
)
def test_gradients_match_finite_differences(name, is_core):
    bot = replace(BOT, weights=BOT.weights.only(CORE_WEIGHTS), is_core=True) if is_core else BOT
    prior = Prior(bot, bot.weights.filled(0, **{name: 9}), bot.ratings.filled(0, **{name: 9}))
    objective = Objective(gappy_drafts(), prior)
    grad = objective(objective.mean)[1]
    # Each number moves by its own amount, and uphill, so that errors cannot cancel and rounding cannot hide them.
    step = (
        np.sign(grad)
        * np.random.default_rng(0).uniform(0.2, 1, len(grad))
        * (0.002 if name == "forgetting" else 0.02)
    )
    rise = (objective(objective.mean + step)[0] - objective(objective.mean - step)[0]) / 2
    assert rise > 0
    assert grad @ step == pytest.approx(rise, rel=0.02, abs=2e-7)


@pytest.mark.parametrize("world", [CORE_WORLD, WORLD], ids=["core", "full"])
def test_known_ratings_and_pair_offsets_are_recovered(world):
    truth = world.skilled
    result = fit(world.drafts(3000), blank_prior(truth.features, truth.is_core))
    found = result.bot.ratings
    assert result.has_converged
    assert correlation(found.rating, truth.ratings.rating) > 0.98
    assert np.polyfit(truth.ratings.rating, found.rating, 1)[0] == pytest.approx(1, abs=0.15)
    # A card's offsets are known up to a constant, which its rating can carry as well.
    is_on = truth.features.reach[:, : len(PAIRS)] == Reach.ON
    mono = is_on.sum(1) == 4
    true = truth.ratings.offset[mono][is_on[mono]].reshape(-1, 4)
    fitted = found.offset[mono][is_on[mono]].reshape(-1, 4)
    assert correlation(*(each - each.mean(1, keepdims=True) for each in (true, fitted))) > 0.8


def test_planted_synergy_is_recovered():
    enables, rewards = np.zeros((2, *WORLD.skilled.ratings.enables.shape))
    enables[::7, 0] = 1.0
    rewards[3::7, 0] = 1.5
    truth = replace(
        WORLD.skilled,
        ratings=replace(WORLD.skilled.ratings, enables=enables, rewards=rewards),
    )
    found = fit(WORLD.drafts(1500, bot=truth), blank_prior(truth.features)).bot.ratings.synergy
    is_planted = truth.ratings.synergy > 0
    assert 0.25 < found[is_planted].mean() < 1.5  # the penalty shrinks it
    assert abs(found[~is_planted].mean()) < 0.03
    assert correlation(found, is_planted) > 0.3


def test_the_number_of_threads_does_not_change_the_fit():
    drafts = WORLD.drafts(1100)
    prior = blank_prior(WORLD.skilled.features)
    one = fit(drafts, prior, threads=1).bot.ratings.to_vector()
    two = fit(drafts, prior, threads=2).bot.ratings.to_vector()
    assert (one == two).all()


def penalised_loss(drafts, prior, bot):
    objective = Objective(drafts, prior)
    return objective(objective.vector(bot))[0]


def test_nights_with_a_few_more_drafts_are_short_and_end_where_a_cold_fit_does():
    drafts = WORLD.drafts(1100)
    prior = blank_prior(WORLD.skilled.features)
    warm = fit(drafts[:1000], prior)
    for count in range(1010, 1101, 10):
        warm = fit(drafts[:count], prior, warm.bot)
        assert warm.has_converged
        assert warm.iterations <= 15
    cold = fit(drafts, prior)
    assert penalised_loss(drafts, prior, warm.bot) < penalised_loss(drafts, prior, cold.bot) + 5 * TOLERANCE
    assert np.std(warm.bot.ratings.rating - cold.bot.ratings.rating) < 0.03


def test_a_start_far_from_the_mode_reaches_it_too():
    drafts = WORLD.drafts(1000)
    prior = blank_prior(WORLD.skilled.features)
    far = fit(drafts, prior, WORLD.crowd.shifted(-2 * WORLD.crowd.ratings.rating))
    cold = fit(drafts, prior)
    assert far.has_converged
    assert penalised_loss(drafts, prior, far.bot) == pytest.approx(
        penalised_loss(drafts, prior, cold.bot), abs=3e-4
    )


def test_the_preconditioner_scales_each_parameter_by_its_curvature():
    drafts = WORLD.drafts(2000)
    prior = blank_prior(WORLD.skilled.features)
    objective = Objective(drafts, prior)
    truth = objective.vector(WORLD.skilled)
    loss, grad, root = objective.with_curvature(truth)
    assert loss == pytest.approx(objective(truth)[0])
    assert grad == pytest.approx(objective(truth)[1], abs=1e-6)
    steps = 1e-3 * root[:, np.arange(0, len(truth), 200)].toarray().T
    curvatures = [(objective(truth + step)[1] - grad) @ step / 1e-6 for step in steps]
    assert min(curvatures) > 0.4
    assert max(curvatures) < 4


def test_the_caller_can_stop_a_fit_within_a_pass_over_many_drafts(monkeypatch):
    read = []

    def counted(bot, drafts):
        read.append(len(drafts))
        return log_loss(bot, drafts)

    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr("pipeline.calibration.fit.log_loss", counted)
    drafts = WORLD.drafts(100)[np.arange(50_000) % 100]
    prior = blank_prior(WORLD.skilled.features)
    with pytest.raises(KeyboardInterrupt):
        fit(drafts, prior, prior.mean, on_iteration=interrupt)
    assert 0 < sum(read) <= 16_000


def test_running_out_of_iterations_is_not_convergence(monkeypatch):
    monkeypatch.setattr("pipeline.calibration.fit.STAGES", (3, 3))
    assert not fit(WORLD.drafts(100), blank_prior(WORLD.skilled.features)).has_converged


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # going uphill ends in overflow
@pytest.mark.parametrize("count", [100, 1000])
def test_a_wrong_gradient_is_not_taken_for_convergence(monkeypatch, count):
    def flipped(bot, drafts):
        total, *grads = log_loss(bot, drafts)
        return (total, *((-grad.view(np.float32)).view(grad.dtype) for grad in grads))

    monkeypatch.setattr("pipeline.calibration.fit.log_loss", flipped)
    assert not fit(WORLD.drafts(count), blank_prior(WORLD.skilled.features)).has_converged


def test_a_start_that_is_not_a_number_is_not_taken_for_convergence():
    prior = blank_prior(WORLD.skilled.features)
    assert not fit(WORLD.drafts(100), prior, prior.mean.shifted(np.nan)).has_converged


def test_without_drafts_the_prior_stands():
    prior = blank_prior(WORLD.skilled.features)
    assert fit(WORLD.drafts(1)[:0], prior).bot is prior.mean
