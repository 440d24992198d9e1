"""The plain route: cards by name in, and scores with their terms out."""

from pydantic import BaseModel, ConfigDict, Field

from draftcal.server.store import MAX_PACK, MAX_POOL, Name, ServedSet
from pipeline.bots.drafts import Floats
from pipeline.errors import UsageError
from pipeline.play.explain import explain_pick, pick_state
from pipeline.settings import Difficulty, Pod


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
    difficulty: Difficulty = "normal"


class CardAnswer(BaseModel):
    card: str
    score: float = Field(description="In log-odds, without noise. The terms add up to it.")
    is_allowed: bool = Field(description="False if a guard rail bars the card.")
    probability: float = Field(description="The chance that the bot takes it.")
    terms: dict[str, float] = Field(
        description="The pack's mean score, and each term against the pack's mean."
    )
    synergy_with: str | None = Field(description="The pool card that the synergy term is most due to.")


class Answer(BaseModel):
    set: str
    run_id: str
    pod: str
    best: str = Field(description="The allowed card with the top score.")
    cards: list[CardAnswer] = Field(description="In pack order.")
    strategies: dict[str, float] = Field(description="The chance of ending in each.")
    credit: str


def answer(served: ServedSet, pod: str, question: Question, personality: Floats) -> Answer:
    """Score a question's pack."""

    def find(name: str) -> int:
        key = name.lower()
        return served.by_oracle_id[key] if key in served.by_oracle_id else served.index.require(name)

    if max(map(len, question.seen), default=0) > MAX_PACK:
        raise UsageError(f"A pack in seen has more than {MAX_PACK} cards.")
    rated = served.rated
    state = pick_state(find, question.pack, question.pool, question.seen, personality)
    explanation = explain_pick(served.scorers[pod, question.difficulty], state, rated.cards, rated.shape)
    return Answer(
        set=rated.set_code,
        run_id=rated.run_id,
        pod=pod,
        best=explanation.best_first[0].card,
        cards=[CardAnswer(**vars(each)) for each in explanation.cards],
        strategies=explanation.strategies,
        credit=rated.credit,
    )
