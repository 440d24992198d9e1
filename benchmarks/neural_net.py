"""The usual black box, beside the calibrated bot on the same hold-out: two layers of 400 on the pool.

python -m benchmarks.neural_net DATA/sos HOME

HOME is a home in which the set is calibrated. This needs PyTorch, which draftcal itself does not use. The
dropout and the number of epochs are chosen on a ninth of the training drafts, and the net is then trained on all.
"""

import argparse
import sys
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.real_sets import load_set
from pipeline.bots.drafts import NO_CARD
from pipeline.calibration.accuracy import Accuracy, accuracy
from pipeline.home import Home
from pipeline.release.published import published_ratings

WIDTH = 400
BATCH = 512
FIRST_TRIED = 0.5, 16  # dropout and epochs
PEAK_RATE = 3e-3
WEIGHT_DECAY = 0.1


class Picks:
    """Every choice in some drafts: the pool before it, the pack, and the card taken."""

    def __init__(self, drafts, cards):
        taken = np.zeros((*drafts.picks.shape, cards + 1), np.uint8)  # NO_CARD lands in the last column
        np.put_along_axis(taken[:, 1:], drafts.picks[:, :-1, None].astype(int), 1, axis=2)
        self.drafts = drafts
        where = drafts.is_choice
        self.pools = torch.from_numpy(taken.cumsum(1, dtype=np.uint8)[where][:, :cards])
        self.packs = torch.from_numpy(drafts.packs[where].astype(int))
        self.picks = torch.from_numpy(drafts.picks[where].astype(int))

    def judge(self, net, rows):
        """The log-loss of each choice, and whether the net's best card was taken."""
        packs = self.packs[rows]
        scores = net(self.pools[rows].float()).gather(1, packs.clamp(min=0))
        scores = scores.masked_fill(packs == NO_CARD, -1e4)
        is_pick = packs == self.picks[rows, None]
        loss = scores.logsumexp(1) - scores.masked_fill(~is_pick, -1e4).logsumexp(1)
        return loss, is_pick.gather(1, scores.argmax(1, keepdim=True))[:, 0]

    @torch.no_grad()
    def accuracy(self, net):
        loss, hits = self.judge(net.eval(), slice(None))
        draft = np.nonzero(self.drafts.is_choice)[0]
        return Accuracy(
            *(np.bincount(draft, x, len(self.drafts)) for x in (None, hits.numpy(), loss.numpy()))
        )


def train(picks, dropout, epochs):
    torch.manual_seed(0)
    count, cards = picks.pools.shape

    def layer(inputs):
        return nn.Linear(inputs, WIDTH), nn.BatchNorm1d(WIDTH), nn.GELU(), nn.Dropout(dropout)

    net = nn.Sequential(*layer(cards), *layer(WIDTH), nn.Linear(WIDTH, cards))
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_RATE, epochs * (count // BATCH))
    for _ in range(epochs):
        for rows in torch.randperm(count)[: count - count % BATCH].split(BATCH):
            optimiser.zero_grad()
            picks.judge(net, rows)[0].mean().backward()
            optimiser.step()
            schedule.step()
    return net


def tuned(training, cards):
    """Climb to the dropout and epochs that beat all their neighbours, so that they are at no edge of the search."""
    is_kept_back = np.arange(len(training)) % 9 == 0
    inner = Picks(training[~is_kept_back], cards)
    kept_back = Picks(training[is_kept_back], cards)

    @cache
    def top1(option):
        score = kept_back.accuracy(train(inner, *option)).top1
        print(f"dropout and epochs {option}: {score:.2%}", file=sys.stderr)
        return score

    best = FIRST_TRIED
    last = None
    while best != last:
        last = best
        dropout, epochs = best
        others = [(round(dropout + step, 1), epochs) for step in (-0.1, 0.1) if 0 <= dropout + step < 1]
        best = max([best, *others, (dropout, max(epochs // 2, 1)), (dropout, 2 * epochs)], key=top1)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("home", type=Path)
    options = parser.parse_args()
    cohort = load_set(options.folder)
    rated = published_ratings(Home(options.home), cohort.set_code)
    cards = len(cohort.cards)
    if [card.name for card in rated.cards] != [card.name for card in cohort.cards]:
        sys.exit(f"{options.home} was not calibrated on {options.folder}")
    training = cohort.drafts[~cohort.is_holdout]
    holdout = cohort.drafts[cohort.is_holdout]
    dropout, epochs = tuned(training, cards)
    net = Picks(holdout, cards).accuracy(train(Picks(training, cards), dropout, epochs))
    rows = {
        f"Neural net (dropout {dropout}, {epochs} epochs)": net,
        "The bot, fitted": accuracy(rated.bots["fitted"], holdout),
        "The bot, calibrated": accuracy(rated.bot(), holdout),
    }
    print(f"| {cohort.set_code} | Top-1 | Points over the net, paired | Log-loss |\n|---|---:|---:|---:|")
    for name, each in rows.items():
        lead = Accuracy(net.choices, each.hits - net.hits, each.log_loss)
        print(
            f"| {name} | {each.top1:.2%} | {100 * lead.top1:+.2f} ± {196 * lead.top1_se:.2f} "
            f"| {each.mean_log_loss:.4f} |"
        )


if __name__ == "__main__":
    main()
