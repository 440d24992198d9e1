"""The plain route: cards by name in, and scores with their terms out."""

from pydantic import BaseModel, ConfigDict, Field

from draftcal.server.limits import MAX_PACK, MAX_POOL, Name
from draftcal.server.store import ServedSet
from pipeline.bots.drafts import Floats
from pipeline.bots.scorer import PickState
from pipeline.errors import UsageError
from pipeline.play.explain import choice_order, score_cards
from pipeline.settings import Pod


class Question(BaseModel):
    """Cards are names, in any common spelling, or Scryfall oracle ids."""

    model_config = ConfigDict(extra="forbid")

    set: Name
    pack: list[Name] = Field(min_length=1, max_length=MAX_PACK)
    pool: list[Name] = Field([], max_length=MAX_POOL, description="In the order taken.")
    seen: list[list[Name]] = Field(
        [], max_length=MAX_POOL, description="The pack that each pool card came from; [] where not known."
    )
    personality: int | Name | None = Field(
        None, description="A seed, or a name from draftcal.toml. Without one, the mean personality."
    )
    pod: Pod | None = Field(None, description="Without one, the server's --pod.")


class ScoredCard(BaseModel):
    card: str
    score: float = Field(description="In log-odds, without noise. The terms add up to it.")
    is_allowed: bool = Field(description="False if a guard rail bars the card.")
    probability: float = Field(description="The chance that the bot takes it.")
    terms: dict[str, float]


class Answer(BaseModel):
    set: str
    run_id: str
    pod: str
    best: str = Field(description="The allowed card with the top score.")
    cards: list[ScoredCard] = Field(description="In pack order.")
    strategies: dict[str, float] = Field(description="The chance of ending in each.")
    credit: str


def answer(served: ServedSet, pod: str, question: Question, personality: Floats) -> Answer:
    def cards(names: list[str]) -> list[int]:
        ids = served.by_oracle_id
        return [ids[name.lower()] if name.lower() in ids else served.index.require(name) for name in names]

    if len(question.seen) > len(question.pool):
        raise UsageError("seen has more packs than pool has cards. Leave the present pack out of it.")
    if max(map(len, question.seen), default=0) > MAX_PACK:
        raise UsageError(f"A pack in seen has more than {MAX_PACK} cards.")
    state = PickState(cards(question.pack), cards(question.pool), [*map(cards, question.seen)], personality)
    rated = served.rated
    scored, strategies = score_cards(served.scorers[pod], state, rated.cards)
    return Answer(
        set=rated.set_code,
        run_id=rated.run_id,
        pod=pod,
        best=min(scored, key=choice_order).card,
        cards=[ScoredCard(**vars(each)) for each in scored],
        strategies=strategies,
        credit=rated.credit,
    )
