// A seat of a draft in the browser, as replay.js reads it. This is what pipeline/report/story.py and replay.py
// give for a draft in Python, and a test holds the two equal.
const LIKELY_STRATEGIES = 3;
const SETTLED_SHARE = 0.75;
const cardsByName = new Map();

const cardNamed = (name) => cardsByName.get(name);
const rounded = (value, decimals) => Number(value.toFixed(decimals));

// Fill `cards` with all that the page knows of a run's cards.
function learnCards({ ratings, facts }) {
  const bot = ratings.bots.skilled;
  const spells = bot.rating.filter((_, place) => isSpell(facts[place])).sort((a, b) => a - b);
  const median = spells[spells.length >> 1] ?? 0;
  ratings.cards.forEach((entry, place) => {
    const rating = bot.rating[place];
    const offset = bot.offset?.[place] ?? PAIRS.map(() => 0);
    const card = {
      ...facts[place],
      place,
      name: entry.name,
      cost: entry.mana_cost,
      type: entry.type_line,
      text: entry.oracle_text,
      rarity: entry.rarity,
      colors: entry.colors,
      manaValue: entry.mana_value,
      isRemoval: Boolean(entry.jobs[ratings.jobs.indexOf("removal")]),
      figures: [],
      rating,
      offset,
      lateDraft: bot.late_draft?.[place] ?? 0,
      enables: bot.enables?.[place] ?? [],
      rewards: bot.rewards?.[place] ?? [],
      deckValues: PAIRS.map((_, k) => rating - median + offset[k] + (ratings.deck_values?.[place][k] ?? 0)),
    };
    cards.push(card);
    cardsByName.set(card.name, card);
  });
}

// Round a card's terms so that they add up to its rounded score. The largest takes the remainder.
function inHundredths(terms) {
  const names = Object.keys(terms);
  const sizes = Object.fromEntries(names.map((term) => [term, Math.round(100 * terms[term])]));
  const largest = bestOf(names, (term) => (term === "pack_mean" ? 0 : Math.abs(terms[term])));
  sizes[largest] += Math.round(100 * sumOf(Object.values(terms))) - sumOf(Object.values(sizes));
  return sizes;
}

// A pack as a seat sees it, best first. An option's chance is of taking any copy, or null if a rail bars it.
function optionsOf(seat, pack) {
  const explained = seat.explain(pack);
  const chanceOf = (name) => sumOf(explained.map((each) => (each.card === name ? each.chance : 0)));
  const options = explained.map(({ card, score, terms, is_allowed }) => ({
    card: cardNamed(card),
    chance: is_allowed ? chanceOf(card) : null,
    score,
    terms: inHundredths(terms),
  }));
  return options.sort((a, b) => (a.chance === null) - (b.chance === null) || b.score - a.score);
}

// A personality in the standard deviations that count: none, for a trait with no spread.
function effectiveTraits(ratings, bot, personality) {
  const names = Object.keys(personality).filter((name) => name !== "taste_seed");
  const counts = (name, i) =>
    ratings.population?.spread[i] > 0 && !(bot.difficulty === "hard" && name === "rare_drafting");
  return {
    ...personality,
    ...Object.fromEntries(names.map((name, i) => [name, counts(name, i) ? personality[name] : 0])),
  };
}

function factsAt(bot, seat, pack, personality) {
  const seen = seat.seen.map((names) => names.map(cardNamed));
  return pickFacts(bot.shape, pack.map(cardNamed), seat.pool.map(cardNamed), seen, personality);
}

// Say what decided a pick, where the cards' terms did not.
function remarkOn(taken, passed, isForced, isPerson) {
  if (isForced) return "The pack left no choice.";
  if (isPerson) return taken.chance === null ? `A guard rail bars the bot from taking ${taken.card.name} here.` : "";
  const allowed = passed.filter((option) => option.chance !== null);
  if (allowed[0]?.score > taken.score) return `That was luck: ${allowed[0].card.name} has the higher score.`;
  const otherwise = bestOf([taken, ...allowed], (option) => option.score - option.terms.taste / 100);
  return otherwise === taken ? "" : `Its own taste decided: without that, ${otherwise.card.name} has the higher score.`;
}

// `stillTaken` is the turn's card, and those taken after it in the same pick.
function turnStory(facts, options, strategies, stillTaken, isPerson) {
  const copies = (among, card) => countOf(among, (each) => each === card);
  const taken = options.find((option) => option.card === stillTaken[0]);
  const passed = options.filter(
    ({ card }) => card !== taken.card && copies(facts.pack, card) > copies(stillTaken, card),
  );
  const isForced = new Set(facts.pack).size === 1 || options.length <= stillTaken.length;
  const likeliest = [...strategies].sort((a, b) => b.chance - a.chance).slice(0, LIKELY_STRATEGIES);
  const termsOf = (option) => draft.terms.map((term) => option.terms[term.replaceAll(" ", "_")]);
  const [rival] = passed;
  return {
    taken: taken.card.place,
    takenNext: stillTaken.slice(1).map((card) => card.place),
    instead: null,
    options: options.map((option) => [
      option.card.place,
      option.chance && rounded(option.chance, 3),
      ...termsOf(option),
    ]),
    plans: likeliest.map(({ name, chance }) => [name, rounded(chance, 2)]),
    rival: rival?.card.place ?? null,
    remark: remarkOn(taken, passed, isForced, isPerson),
    ...(rival && { forTaken: reasons(facts, taken, rival), forRival: reasons(facts, rival, taken) }),
  };
}

// Explain each pick of a seat that has finished its draft, as `bot` sees it with that seat's personality.
function seatStory(ratings, bot, finished, isPerson) {
  const { pool, seen } = finished;
  const seat = bot.seat({ personality: finished.personality });
  const personality = effectiveTraits(ratings, bot, finished.personality);
  const colors = [...COLORS].map(() => []);
  const turns = seen.map((pack, t) => {
    const strategies = seat.strategies(pack);
    const isSamePick = (u) => draft.packs[u] === draft.packs[t] && draft.picks[u] === draft.picks[t];
    const stillTaken = pool.filter((_, u) => u >= t && isSamePick(u)).map(cardNamed);
    const turn = turnStory(
      factsAt(bot, seat, pack, personality),
      optionsOf(seat, pack),
      strategies,
      stillTaken,
      isPerson,
    );
    for (const [k, color] of [...COLORS].entries()) {
      const shares = strategies.map((each) =>
        each.colors.includes(color) ? (2 * each.chance) / each.colors.length : 0,
      );
      colors[k].push(rounded(sumOf(shares), 2));
    }
    seat.take(pool[t], pack);
    return turn;
  });
  const label = (trait) =>
    trait.replace(/prefers_(.)/, (_, color) => `likes ${COLOR_NAMES[color]}`).replaceAll("_", " ");
  const traits = Object.entries(personality).filter(([trait]) => trait !== "taste_seed");
  return {
    name: isPerson ? "you" : `${bot.difficulty} bot`,
    isPerson,
    turns,
    colors,
    traits: traits.map(([trait, size]) => [label(trait), rounded(size, 3), false]),
  };
}

// What a seat's story says of its deck. The rule for settling is settled_at in pipeline/cards/colors.py.
function deckStory(finished, { main, basics, missing = 0 }) {
  const pool = finished.pool.map(cardNamed);
  const played = main.map((position) => pool[position]);
  const label = deckLabel(played.filter(isSpell));
  const fits = (card) => isColoredSpell(card) && isCastable(card, label.toUpperCase());
  const hadChoice = finished.seen.map((pack) => pack.map(cardNamed).some(fits));
  const stays = pool.map((card, t) => (isColoredSpell(card) && hadChoice[t] ? fits(card) : null));
  const marksFrom = (t) => stays.slice(t).filter((stay) => stay !== null);
  const isSettled = (t) => {
    const held = pool
      .slice(0, t + 1)
      .filter(fits)
      .map((card) => card.colors)
      .join("");
    const keepsShare = marksFrom(t).every(
      (_, i, marks) => countOf(marks.slice(0, i + 1), Boolean) >= SETTLED_SHARE * (i + 1),
    );
    return stays[t] && !without(label.replace(/[a-z]/g, ""), held) && keepsShare;
  };
  const turn = [...pool.keys()].find(isSettled);
  const marks = marksFrom(turn);
  return {
    deck: { label, missing, groups: cardGroups(played, basics) },
    settled:
      turn === undefined ? null : { turn, stays: countOf(marks, Boolean), strays: countOf(marks, (stay) => !stay) },
  };
}
