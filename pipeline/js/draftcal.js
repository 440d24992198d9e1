// draftcal's bot, for Node 20 and browsers. MIT licence.
// The formulas and their names are those of docs/ratings-json.md, and the interface is in docs/platforms.md.

/**
 * @typedef {object} Shape The rules of a draft.
 * @property {number} pack_size
 * @property {number} pod_size
 * @property {number} rounds
 * @property {number} cards_per_pick
 * @property {number} cards_left The cards thrown away at the end of each pack.
 */

/**
 * @typedef {object} LoadOptions
 * @property {"skilled" | "field"} [pod] The pod that the ratings were calibrated for.
 * @property {"easy" | "normal" | "hard"} [difficulty]
 * @property {Partial<Shape>} [shape] Where your drafts differ from the set's own.
 */

/**
 * @typedef {Partial<Record<typeof TRAITS[number], number>> & { forces?: string, taste_seed?: number }} Personality
 * Traits in standard deviations from the mean bot, colours to force, and the seed of its tastes in cards.
 */

/**
 * @typedef {object} Drafter
 * @property {readonly string[]} [pool] The cards taken so far, in order.
 * @property {readonly (readonly string[])[]} [seen] The pack that each came from, as far as that is known.
 * @property {number | Personality} [personality] A seed, or a personality written out.
 */

/**
 * @typedef {object} Scored
 * @property {string} card
 * @property {number} score In log-odds.
 * @property {number} chance Of being taken. It is 0 if a guard rail bars the card.
 */

/**
 * @typedef {object} Reasons
 * @property {Record<Term | "pack_mean", number>} terms They add up to the score.
 * @property {boolean} is_allowed By the guard rails.
 * @property {string | null} synergy_with The pool card that the synergy term is most due to.
 */

/** @typedef {Scored & Reasons} Explained */
/** @typedef {typeof TERMS[number]} Term */

const FORMAT_VERSION = 1;
const COLORS = [..."WUBRG"];
const PAIRS = ["WU", "UB", "BR", "RG", "WG", "WB", "UR", "BG", "WR", "UG"];
const BASICS = ["Plains", "Island", "Swamp", "Mountain", "Forest"];
const SYNERGY_RANK = 16;
const MOST_CARDS = 32767; // in a pod's packs
const OPENING_TURNS = 3; // while a bomb of any colour counts as playable
const PLAYABLE = 0.75; // the chance of casting a bomb above which it may not be passed for filler
const NOTABLE = 0.05; // the least synergy that names a partner
const DRAW_LIMIT = 2.5; // standard deviations
const FORCING = 40; // a preference that no pool outweighs
const TASTE_SEEDS = 2 ** 24;

const TRAITS = /** @type {const} */ ([
  "prefers_W",
  "prefers_U",
  "prefers_B",
  "prefers_R",
  "prefers_G",
  "card_values",
  "speculation",
  "roles",
  "curve",
  "signals_received",
  "signals_given",
  "stubbornness",
  "commitment",
  "rare_drafting",
  "fixing",
]);
const TERMS = /** @type {const} */ ([
  "card_value",
  "commitment",
  "preference",
  "pair_value",
  "speculation",
  "stubbornness",
  "signals_received",
  "signals_given",
  "roles",
  "curve",
  "fixing",
  "rare_drafting",
  "timing",
  "synergy",
  "taste",
]);
const CURVES = /** @type {const} */ ([
  "sharpness",
  "commit",
  "speculation",
  "off_color",
  "forgetting",
  "received",
  "given",
  "cutting",
  "pool_gain",
  "hedge",
  "rare",
  "rare_off_color",
  "new_color",
  "duplicate",
]);

// For each job: the trait and term that it belongs to, and how much of the trait it gets.
/** @type {["roles" | "curve" | "fixing", number][]} */
const JOBS = [
  ["roles", 1],
  ["roles", 0],
  ["roles", 0],
  ["roles", 0],
  ["roles", 0],
  ["roles", 0],
  ["curve", 1],
  ["curve", 0.6],
  ["curve", 0.2],
  ["curve", -0.2],
  ["curve", -0.6],
  ["curve", -1],
  ["fixing", 1],
];

const NO_TASTES = { taste_sd: 0, sharpening: 0, duplicate: 0, many_colors: 0, rare_bonus: 0 };
// For ratings that have no population
const ASSUMED_TASTES = { ...NO_TASTES, taste_sd: 1.4, sharpening: 0.55, duplicate: -2 };
const ASSUMED_SPREAD = [0.3, 0.3, 0.3, 0.3, 0.3, 0.1, 0.3, 0.15, 0.15, 0.05, 0.05, 0.01, 0.15, 0.3, 0.3];

const SCALES = { easy: 0.9, normal: 1, hard: 2.5 }; // on all scores
const EASY_RATINGS = 0.7; // the share of the gaps between cards that an easy bot sees
const EASY_TASTES = 0.6; // added to the spread of its tastes

/** What every refusal of a file or an argument throws. */
export class DraftcalError extends Error {
  name = "DraftcalError";
}

/** The bots of one set, at one difficulty. A bot never changes, so any number of drafts can share it. */
export class Bot {
  #model;

  /**
   * Read a parsed ratings.json.
   * @param {unknown} ratings
   * @param {LoadOptions} [options]
   */
  static load(ratings, options) {
    return new Bot(ratings, options);
  }

  /**
   * @param {unknown} ratings
   * @param {LoadOptions} [options]
   */
  constructor(ratings, options = {}) {
    const { pod = "skilled", difficulty = "normal", shape = {} } = known(options, ["pod", "difficulty", "shape"]);
    oneOf("pod", pod, ["skilled", "field"]);
    oneOf("difficulty", difficulty, Object.keys(SCALES));
    const file = readRatings(ratings, pod);
    /** @readonly */
    this.set_code = file.set_code;
    /** @readonly */
    this.run_id = file.run_id;
    /** The text to show with the ratings, which has the terms of their sources. @readonly */
    this.credit = file.credit;
    /** @readonly */
    this.pod = pod;
    /** @readonly */
    this.difficulty = difficulty;
    /** @readonly */
    this.shape = readShape({ ...file.shape, ...known(shape, Object.keys(file.shape)) }, "The option shape");
    this.#model = modelOf(atDifficulty(file, difficulty), this.shape, SCALES[difficulty]);
  }

  /** Each card's baseline rating, in log-odds of being picked. */
  get ratings() {
    return this.#model.cards.map(({ name, rating }) => ({ card: name, rating }));
  }

  /**
   * Score a pack, in its own order. Without a `personality`, the bot has the mean one.
   * @param {readonly string[]} pack
   * @param {Drafter} [drafter]
   */
  score(pack, drafter = {}) {
    return this.#seatOf(drafter).score(pack);
  }

  /**
   * Score a pack as `score` does, with each card's terms.
   * @param {readonly string[]} pack
   * @param {Drafter} [drafter]
   */
  explain(pack, drafter = {}) {
    return this.#seatOf(drafter).explain(pack);
  }

  /**
   * Make one drafter. The seed, random by default, gives its personality, its tastes and its noise.
   * With the same seed, `pool` and `seen`, a seat goes on exactly as the one that made those picks would.
   * @param {Drafter & { seed?: number }} [options]
   */
  seat(options = {}) {
    const model = this.#model;
    const given = known(options, ["seed", "personality", "pool", "seen"]);
    const { seed = randomSeed(), pool = [], seen = [] } = given;
    wholeNumber("seed", seed);
    const { personality = model.population ? seed : {} } = given;
    const written = isObject(personality)
      ? personality
      : drawPersonality(model, wholeNumber("personality", personality));
    const seat = new Seat(model, written, seed);
    if (list("seen", seen).length > list("pool", pool).length) {
      fail(
        `${seen.length} packs were seen, but the pool has ${pool.length} cards. Give one pack for each, and leave the present pack out.`,
      );
    }
    pool.forEach((card, turn) => seat.take(card, seen[turn]));
    return seat;
  }

  /** @param {Drafter} drafter */
  #seatOf(drafter) {
    const { pool, seen, personality = {} } = known(drafter, ["pool", "seen", "personality"]);
    return this.seat({ pool, seen, personality });
  }
}

/** One drafter, which remembers its packs and picks. Get one from `bot.seat`. */
export class Seat {
  #model;
  #person;
  #memory;
  /** @type {{ card: Card, pack: Card[] }[]} */
  #picks = [];

  /**
   * @param {any} model
   * @param {Personality} personality
   * @param {number} seed
   */
  constructor(model, personality, seed) {
    this.#model = /** @type {Model} */ (model);
    this.#person = personOf(model, personality);
    this.#memory = emptyMemory(model);
    /** @type {Readonly<Personality>} @readonly */
    this.personality = Object.freeze({ ...personality });
    /** @readonly */
    this.seed = seed;
  }

  /** The cards taken, in order. */
  get pool() {
    return this.#picks.map(({ card }) => card.name);
  }

  /** The pack that each of them came from. */
  get seen() {
    return this.#picks.map(({ pack }) => pack.map((card) => card.name));
  }

  /**
   * Take one card, and give its name as the pack spells it. For a Pick-Two pick, call again with the cards left.
   * @param {readonly string[]} pack
   */
  pick(pack) {
    const cards = this.#offered(pack);
    const uniform = generator(this.seed, NOISE + this.#picks.length)();
    const position = draw(this.#judge(cards).chances, uniform);
    this.#add(cards[position], cards);
    return pack[position];
  }

  /**
   * Remember a pick that someone else made for this seat. Leave out the pack if it is not known.
   * @param {string} card
   * @param {readonly string[]} [pack]
   */
  take(card, pack = []) {
    const taken = this.#model.find(card);
    const cards = list("Each pack seen", pack).map(this.#model.find);
    this.#add(taken, !cards.length || cards.includes(taken) ? cards : [...cards, taken]);
  }

  /**
   * Score a pack, and take nothing.
   * @param {readonly string[]} pack
   * @returns {Scored[]}
   */
  score(pack) {
    const cards = this.#offered(pack);
    const { scores, chances } = this.#judge(cards);
    return cards.map((card, i) => ({ card: card.name, score: scores[i], chance: chances[i] }));
  }

  /**
   * Score a pack term by term, and take nothing. Each term is measured from its mean in the pack.
   * @param {readonly string[]} pack
   * @returns {Explained[]}
   */
  explain(pack) {
    const cards = this.#offered(pack);
    const { scores, chances, isAllowed } = this.#judge(cards);
    const meanMemory = emptyMemory(this.#model);
    for (const pick of this.#picks) addToPool(this.#model, meanMemory, pick.card, pick.pack, 0);
    const byTerm = termsOf(this.#model, this.#person, this.#memory, meanMemory, cards);
    return cards.map((card, i) => {
      const terms = { pack_mean: mean(scores), ...byKey(TERMS, (term) => byTerm[term][i] - mean(byTerm[term])) };
      const synergy_with = partnerOf(this.#model, this.#memory.taken, card, terms.synergy);
      return { card: card.name, score: scores[i], chance: chances[i], terms, is_allowed: isAllowed[i], synergy_with };
    });
  }

  /**
   * Give the seat's chance of ending in each strategy, once it has seen this pack.
   * @param {readonly string[]} pack
   */
  strategies(pack) {
    const { p_strategy } = this.#judge(this.#offered(pack));
    return this.#model.strategies.map(({ name, colors }, k) => ({ name, colors, chance: p_strategy[k] }));
  }

  /** @param {readonly string[]} pack */
  #offered(pack) {
    const names = list("pack", pack);
    if (!names.length) fail("The pack is empty. Name the cards on offer.");
    return names.map(this.#model.find);
  }

  /** @param {Card[]} pack */
  #judge(pack) {
    const { scores, p_cast, p_strategy } = scorePack(this.#model, this.#person, this.#memory, pack, ALL_TERMS);
    const isAllowed = guardRails(this.#model, this.#memory, pack, p_cast);
    const chances = softmax(scores.map((score, i) => (isAllowed[i] ? score : -Infinity)));
    if (!chances.every(Number.isFinite))
      fail("The ratings or the personality are so large that scores are not finite.");
    return { scores, chances, isAllowed, p_strategy };
  }

  /**
   * @param {Card} card
   * @param {Card[]} pack
   */
  #add(card, pack) {
    addToPool(this.#model, this.#memory, card, pack, this.#person.stubbornness);
    this.#picks.push({ card, pack });
  }
}

/** The packs that a set was calibrated on. */
export class Boosters {
  #cube;
  #rounds;

  /**
   * Read a parsed boosters.json.
   * @param {unknown} boosters
   */
  static load(boosters) {
    return new Boosters(boosters);
  }

  /** @param {unknown} boosters */
  constructor(boosters) {
    const file = readFile(boosters, "boosters.json");
    /** @readonly */
    this.set_code = text("boosters.json: set_code", file.set_code);
    /** @readonly */
    this.run_id = text("boosters.json: run_id", file.run_id);
    /** @readonly */
    this.shape = readShape(file.shape, "boosters.json: shape");
    const names = entries("boosters.json: cards", file.cards).map((name) => text("boosters.json: cards", name));
    /** @type {(where: string, places: unknown, size?: number) => string[]} */
    const named = (where, places, size) =>
      entries(`boosters.json: ${where}`, places, size).map(
        (place) => names[place] ?? damaged(`boosters.json: ${where}`, "indexes of cards"),
      );
    this.#cube = file.cube ? named("cube", file.cube) : null;
    const lists = list("boosters.json: packs", file.packs).map((packs) =>
      entries("boosters.json: packs", packs).map((pack) => named("packs", pack, this.shape.pack_size)),
    );
    const sources = this.#cube ? [] : entries("boosters.json: rounds", file.rounds, this.shape.rounds);
    this.#rounds = sources.map((source) => lists[source] ?? damaged("boosters.json: rounds", "indexes of packs"));
  }

  /**
   * Open a pod's packs, as `packs[round][seat]`. A cube is dealt, so that no card is opened twice.
   * @param {{ seed?: number, seats?: number }} [options]
   * @returns {string[][][]}
   */
  open(options = {}) {
    const { seed = randomSeed(), seats = this.shape.pod_size } = known(options, ["seed", "seats"]);
    const { rounds, pack_size } = this.shape;
    const random = generator(wholeNumber("seed", seed), PACKS);
    const needed = rounds * wholeNumber("seats", seats, 1, 64) * pack_size;
    const below = (/** @type {number} */ count) => Math.floor(random() * count);
    if (!this.#cube) return this.#rounds.map((packs) => times(seats, () => [...packs[below(packs.length)]]));
    const left = [...this.#cube];
    if (left.length < needed)
      fail(`The cube has ${left.length} cards, and ${seats} seats need ${needed}. Lower seats.`);
    const deal = () => left.splice(below(left.length), 1)[0];
    return times(rounds, () => times(seats, () => times(pack_size, deal)));
  }
}

/** A draft in progress. Packs go left, to the next seat, then right, then left. */
export class Pod {
  #shape;
  #packs;
  #people;
  #turn = 0;

  /**
   * @param {Bot} bot
   * @param {readonly (readonly (readonly string[])[])[]} packs As `packs[round][seat]`.
   * @param {{ seed?: number, people?: number }} [options] The first `people` seats are not bots.
   */
  constructor(bot, packs, options = {}) {
    if (!(bot instanceof Bot)) fail(`A pod needs a Bot, not ${shown(bot)}.`);
    const { seed = randomSeed(), people = 0 } = known(options, ["seed", "people"]);
    const random = generator(wholeNumber("seed", seed), SEATS);
    const seats = entries("packs[0]", entries("packs", packs, bot.shape.rounds)[0]).length;
    this.#shape = bot.shape;
    this.#people = wholeNumber("people", people, 0, seats);
    this.#packs = packs.map((round, r) =>
      entries(`packs[${r}]`, round, seats).map((pack, s) => [
        ...entries(`packs[${r}][${s}]`, pack, bot.shape.pack_size),
      ]),
    );
    bot.score(this.#packs.flat(2)); // an unknown card is refused before the draft, and not in the middle of it
    /** @type {readonly Seat[]} @readonly */
    this.seats = times(seats, (s) =>
      bot.seat({ seed: Math.floor(random() * 2 ** 32), ...(s < people && { personality: {} }) }),
    );
  }

  /** The number of cards that each seat has taken. */
  get turn() {
    return this.#turn;
  }

  get is_over() {
    return this.#turn === this.#shape.rounds * cardsPerRound(this.#shape);
  }

  /**
   * List the cards that a seat, counted from 0, has on offer.
   * @param {number} seat
   * @returns {string[]}
   */
  pack(seat) {
    return [...this.#held(wholeNumber("seat", seat, 0, this.seats.length - 1))];
  }

  /**
   * Let every seat take one card, so that a Pick-Two pick is two steps.
   * @param {...string} cards The card that each person takes.
   */
  step(...cards) {
    if (cards.length !== this.#people) fail(`step needs a card for each person: ${this.#people}, not ${cards.length}.`);
    cards.forEach((card, s) => this.#held(s).includes(card) || fail(`The pack of seat ${s} has no ${shown(card)}.`));
    this.seats.forEach((seat, s) => {
      const pack = this.#held(s);
      if (s < this.#people) seat.take(cards[s], pack);
      pack.splice(pack.indexOf(cards[s] ?? seat.pick(pack)), 1);
    });
    this.#turn += 1;
  }

  /** @param {number} seat */
  #held(seat) {
    if (this.is_over) fail("The draft is over.");
    const perRound = cardsPerRound(this.#shape);
    const round = Math.floor(this.#turn / perRound);
    const passes = Math.floor((this.#turn % perRound) / this.#shape.cards_per_pick);
    const opener = (round % 2 ? seat + passes : seat - passes) % this.seats.length;
    return this.#packs[round][opener < 0 ? opener + this.seats.length : opener];
  }
}

// ---- The bot

/** @typedef {ReturnType<typeof readRatings>} RatingsFile */
/** @typedef {ReturnType<typeof modelOf>} Model */
/** @typedef {ReturnType<typeof cardOf>} Card */
/** @typedef {ReturnType<typeof personOf>} Person */
/** @typedef {ReturnType<typeof emptyMemory>} Memory */
/** @typedef {Record<Term, number>} Switches 1 for a term that counts, and 0 for one that does not. */

const ALL_TERMS = byKey(TERMS, () => 1);

/**
 * Make a bot weaker or stronger. An easy one misjudges cards. A hard one has no tastes, and gives nothing for rarity.
 * @param {RatingsFile} file
 * @param {string} difficulty
 * @returns {RatingsFile}
 */
function atDifficulty(file, difficulty) {
  if (difficulty === "normal") return file;
  const population = file.population ?? {
    spread: zeros(TRAITS.length),
    factor: identity(TRAITS.length),
    tastes: ASSUMED_TASTES,
  };
  if (difficulty === "hard") {
    const spread = population.spread.map((sd, i) => (TRAITS[i] === "rare_drafting" ? 0 : sd));
    const tastes = { ...population.tastes, taste_sd: 0, duplicate: 0, rare_bonus: 0 };
    const weights = { ...file.weights, rare: [0], rare_off_color: [0] };
    return { ...file, weights, population: { ...population, spread, tastes } };
  }
  const { rating } = file.bot;
  const median = quantile(rating, 0.5);
  const bomb = quantile(rating, 0.9);
  const filler = quantile(rating, 0.55);
  const bot = {
    ...file.bot,
    rating: rating.map((each) => median + EASY_RATINGS * (each - median)),
    tier: file.bot.tier ?? rating.map((each) => Number(each > bomb) - Number(each < filler)),
  };
  const tastes = { ...population.tastes, taste_sd: population.tastes.taste_sd + EASY_TASTES };
  return { ...file, bot, population: { ...population, tastes } };
}

/**
 * Work out, once, all that depends only on the card or only on the turn.
 * @param {RatingsFile} file
 * @param {Shape} shape
 * @param {number} scale
 */
function modelOf(file, shape, scale) {
  const cards = file.cards.map((_, c) => cardOf(file, c));
  return {
    isFull: file.isFull,
    hasRails: file.bot.tier !== null,
    strategies: file.strategies,
    weights: file.weights,
    preference: file.bot.preference,
    population: file.population,
    cards,
    turns: turnsOf(file.weights, shape, scale),
    find: cardFinder(cards),
  };
}

/**
 * @param {RatingsFile} file
 * @param {number} c
 */
function cardOf({ cards, weights, bot }, c) {
  const { name, full_name, oracle_id, rarity, type_line, reach, jobs, spell_colors } = cards[c];
  const castable = reach.map((r) => (r < 2 ? r : 1 / (1 + Math.exp(-weights.reach[r - 2]))));
  const [base, slope] = weights.worth;
  const worth = castable.map((share, k) => share * softplus(base + slope * (bot.rating[c] + bot.offset[c][k])));
  return {
    name,
    otherNames: [full_name, oracle_id, ...name.split(" // ")],
    rating: bot.rating[c],
    gamble: bot.gamble[c],
    late_draft: bot.late_draft[c],
    late_pack: bot.late_pack[c],
    enables: bot.enables[c],
    rewards: bot.rewards[c],
    tier: bot.tier?.[c] ?? 0,
    castable,
    offset: castable.map((share, k) => share * bot.offset[c][k]),
    worth,
    signal: worth.map((each) => each ** 4),
    isOnColor: reach.map((r) => Number(r === 1 || r >= 6)),
    jobs: [...jobs.keys()].filter((j) => jobs[j]),
    colors: [...COLORS.keys()].filter((i) => spell_colors.includes(COLORS[i])),
    isRare: rarity === "rare" || rarity === "mythic",
    isBasic: BASICS.includes(name) && type_line.includes("Basic"),
    tasteKey: crc32(name),
  };
}

/**
 * Give the value of each curve at each turn.
 * @param {RatingsFile["weights"]} weights
 * @param {Shape} shape
 * @param {number} scale
 */
function turnsOf(weights, shape, scale) {
  const count = shape.rounds * cardsPerRound(shape);
  const [linear, square] = weights.late_sharpness;
  const turns = times(count, (t) => {
    const progress = t / Math.max(count - 1, 1);
    const late = (t % cardsPerRound(shape)) / Math.max(shape.pack_size - 1, 1);
    const curves = byKey(CURVES, (name) => interpolate(weights[name], progress));
    return { ...curves, t, progress, late, sharpness: Math.exp(curves.sharpness + linear * late + square * late ** 2) };
  });
  const usual = Math.sqrt(mean(turns.map((turn) => turn.sharpness ** 2)));
  return turns.map((turn) => ({ ...turn, sharpness: (scale * turn.sharpness) / usual }));
}

/** @param {Shape} shape */
function cardsPerRound(shape) {
  return shape.pack_size - shape.cards_left;
}

/**
 * @param {Model} model
 * @param {number} seed
 * @returns {Personality}
 */
function drawPersonality(model, seed) {
  const random = generator(seed, PERSONALITY);
  const normals = TRAITS.map(() => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));
  const factor = model.population?.factor ?? identity(TRAITS.length);
  const traits = byKey(TRAITS, (_, i) => Math.max(-DRAW_LIMIT, Math.min(dot(factor[i], normals), DRAW_LIMIT)));
  return { ...traits, taste_seed: 1 + Math.floor(random() * (TASTE_SEEDS - 1)) };
}

/**
 * Work out what a personality adds to the weights of every turn.
 * @param {Model} model
 * @param {Personality} personality
 */
function personOf(model, personality) {
  const { forces = "", taste_seed = 0 } = known(personality, [...TRAITS, "forces", "taste_seed"]);
  if (typeof forces !== "string" || /[^WUBRG]/.test(forces))
    fail(`forces must be letters of WUBRG, not ${shown(forces)}.`);
  wholeNumber("taste_seed", taste_seed, 0, TASTE_SEEDS - 1);
  const spread = model.population?.spread ?? ASSUMED_SPREAD;
  const traits = byKey(TRAITS, (name, i) => finite(name, personality[name] ?? 0) * spread[i]);
  const tastes = (taste_seed && model.population?.tastes) || NO_TASTES;
  const likings = COLORS.map((color, i) => traits[TRAITS[i]] + (forces.includes(color) ? FORCING : 0));
  const preference = model.strategies.map(({ colors }, k) => {
    const liking = 2 * mean([...colors].map((color) => likings[COLORS.indexOf(color)]));
    return model.preference[k] + liking + (colors.length > 2 ? traits.fixing + tastes.many_colors : 0);
  });
  const need = JOBS.map(([trait, share]) => share * traits[trait]);
  return { ...traits, tastes, taste_seed, preference, need };
}

/**
 * Make what a seat remembers before its first pick.
 * @param {Model} model
 */
function emptyMemory({ strategies }) {
  return {
    /** @type {Card[]} */
    taken: [],
    pool: zeros(strategies.length),
    seen: zeros(strategies.length),
    passed: zeros(strategies.length),
    enables: zeros(SYNERGY_RANK),
    colors: zeros(COLORS.length),
    filled: JOBS.map(() => zeros(strategies.length)),
  };
}

/**
 * Give the seat's turn. A draft that is longer than the set's own goes on as its last.
 * @param {Model} model
 * @param {Memory} memory
 */
function turnOf({ turns }, { taken }) {
  return turns[Math.min(taken.length, turns.length - 1)];
}

/**
 * Work out what a pack offers each strategy. The core model reads no signals.
 * @param {Model} model
 * @param {Card[]} pack
 */
function offerOf(model, pack) {
  const offer = zeros(model.strategies.length);
  if (!model.isFull) return offer;
  for (const card of pack) addTo(offer, card.signal);
  return offer.map((signal) => Math.sqrt(Math.sqrt(0.001 + signal)));
}

/**
 * Score each card of a pack, with the terms that are switched on.
 * @param {Model} model
 * @param {Person} p
 * @param {Memory} memory
 * @param {Card[]} pack
 * @param {Switches} on
 */
function scorePack(model, p, memory, pack, on) {
  const w = turnOf(model, memory);
  const offer = offerOf(model, pack);
  const received = on.signals_received * (w.received + p.signals_received);
  const given = w.given + p.signals_given;
  // Without signals given, it is as if every pack had offered all strategies alike, which leaves the pool's part.
  const commit = on.commitment * (Math.exp(w.commit + p.commitment) + (1 - on.signals_given) * given);
  const logits = offer.map((offered, k) => {
    const signals = received * (memory.seen[k] + w.late * offered) - on.signals_given * given * memory.passed[k];
    return on.preference * p.preference[k] + commit * memory.pool[k] + signals;
  });
  const p_strategy = softmax(logits);
  const p_cast = pack.map((card) => dot(p_strategy, card.castable));
  const further = model.isFull ? furtherTerms(model, p, memory, { offer, logits, p_strategy }, on) : () => 0;
  const scores = pack.map((card, i) => {
    const rating = card.rating * (1 + p.card_values);
    const ifUncast = (w.speculation - 1) * rating + w.off_color + on.speculation * p.speculation;
    const core = rating + on.pair_value * dot(p_strategy, card.offset) + (1 - p_cast[i]) * ifUncast;
    const taste = p.tastes.taste_sd * TASTES[Math.imul(card.tasteKey ^ p.taste_seed, 2654435761) >>> 24];
    return w.sharpness * (1 + p.tastes.sharpening) * (core + further(card, p_cast[i])) + on.taste * taste;
  });
  return { scores, p_cast, p_strategy };
}

/**
 * Give a function for what the full model adds to a card's score at this turn.
 * @param {Model} model
 * @param {Person} p
 * @param {Memory} memory
 * @param {{ offer: number[], logits: number[], p_strategy: number[] }} view
 * @param {Switches} on
 * @returns {(card: Card, p_cast: number) => number}
 */
function furtherTerms(model, p, memory, { offer, logits, p_strategy }, on) {
  const w = turnOf(model, memory);
  const { pace, satiety } = model.weights;
  const meanLogit = dot(p_strategy, logits);
  const meanOffer = dot(p_strategy, offer);
  const lead = p_strategy.map((chance, k) => chance * (logits[k] - meanLogit));
  const cut = p_strategy.map((chance, k) => chance * (meanOffer - offer[k]));
  const need = JOBS.map(
    ([term], j) => on[term] * (w.progress * pace[j] + p.need[j] - satiety[j] * dot(p_strategy, memory.filled[j])),
  );
  return (card, p_cast) => {
    const p_uncast = 1 - p_cast;
    const copies = memory.taken.reduce((count, taken) => count + Number(taken === card), 0);
    const synergy = dot(memory.enables, card.rewards) + copies * (w.duplicate + p.tastes.duplicate);
    const deck_bonus = card.jobs.reduce((total, j) => total + need[j], 0) + (on.synergy * synergy) / Math.sqrt(w.t + 3);
    const fewest = card.colors.reduce((least, color) => Math.min(least, memory.colors[color]), Infinity);
    const newness = card.colors.length ? 1 / Math.sqrt(1 + fewest) - 1 / Math.sqrt(1 + w.t / 12) : 0;
    const rare = card.isRare ? w.rare + p.rare_drafting + p.tastes.rare_bonus + w.rare_off_color * p_uncast : 0;
    return (
      on.commitment * (w.pool_gain * dot(card.castable, lead) + w.new_color * newness * p_uncast) +
      on.signals_given * w.cutting * dot(card.castable, cut) +
      on.speculation * w.hedge * p_cast * p_uncast +
      on.rare_drafting * rare +
      on.timing * (card.late_draft * (w.progress - 0.5) + card.late_pack * (w.late - 0.5)) +
      card.gamble * p_uncast +
      (0.3 + 0.7 * p_cast) * deck_bonus
    );
  };
}

/**
 * Tell which cards may be taken: not filler beside a playable bomb, nor a basic land early in a pack.
 * @param {Model} model
 * @param {Memory} memory
 * @param {Card[]} pack
 * @param {number[]} p_cast
 */
function guardRails(model, memory, pack, p_cast) {
  if (!model.hasRails) return pack.map(() => true);
  const { t, late } = turnOf(model, memory);
  const barsFiller = pack.some((card, i) => card.tier > 0 && (t < OPENING_TURNS || p_cast[i] >= PLAYABLE));
  const barsBasics = late < 0.5 && pack.some((card) => !card.isBasic);
  const isAllowed = pack.map((card) => !(barsFiller && card.tier < 0) && !(barsBasics && card.isBasic));
  return isAllowed.includes(true) ? isAllowed : pack.map(() => true);
}

/**
 * @param {Model} model
 * @param {Memory} memory
 * @param {Card} card
 * @param {Card[]} pack
 * @param {number} stubbornness
 */
function addToPool(model, memory, card, pack, stubbornness) {
  const { forgetting, late } = turnOf(model, memory);
  const retention = 1 - forgetting + stubbornness;
  memory.taken.push(card);
  memory.pool = memory.pool.map((held, k) => retention * (held + card.worth[k]));
  if (!model.isFull) return;
  const offer = offerOf(model, pack);
  memory.seen = memory.seen.map((seen, k) => retention * (seen + late * offer[k]));
  memory.passed = memory.passed.map((passed, k) => retention * (passed + offer[k] - card.worth[k]));
  addTo(memory.enables, card.enables);
  for (const color of card.colors) memory.colors[color] += 1;
  for (const j of card.jobs) addTo(memory.filled[j], card.isOnColor);
}

/**
 * Split each card's score into terms. A term is what switching it on adds to those before it, so they sum exactly.
 * @param {Model} model
 * @param {Person} person
 * @param {Memory} memory
 * @param {Memory} meanMemory What the seat would remember without its stubbornness.
 * @param {Card[]} pack
 */
function termsOf(model, person, memory, meanMemory, pack) {
  const scoresWith = (/** @type {readonly Term[]} */ terms) => {
    const on = byKey(TERMS, (term) => Number(terms.includes(term)));
    return scorePack(model, person, on.stubbornness ? memory : meanMemory, pack, on).scores;
  };
  const totals = TERMS.map((_, i) => scoresWith(TERMS.slice(0, i + 1)));
  const terms = byKey(TERMS, (_, i) => totals[i].map((score, c) => score - (i ? totals[i - 1][c] : 0)));
  // With no pool every colour is open, so what these two give then is part of the card's value. The bonus for an
  // open colour comes to count as speculation as the pool grows, and its loss counts as commitment.
  const bare = scoresWith(["preference"]);
  const withPairs = scoresWith(["preference", "pair_value"]);
  const withBoth = scoresWith(["preference", "pair_value", "speculation"]);
  const share = memory.taken.length / (memory.taken.length + OPENING_TURNS);
  for (const c of pack.keys()) {
    terms.card_value[c] += withBoth[c] - bare[c];
    terms.pair_value[c] -= withPairs[c] - bare[c];
    terms.commitment[c] += (1 - share) * terms.speculation[c] - (withBoth[c] - withPairs[c]);
    terms.speculation[c] *= share;
  }
  return terms;
}

/**
 * Name the pool card that does most for a card's synergy term, or against it, where that is notable.
 * @param {Model} model
 * @param {Card[]} pool
 * @param {Card} card
 * @param {number} synergy
 */
function partnerOf(model, pool, card, synergy) {
  const [duplicate] = model.weights.duplicate;
  const parts = pool.map(
    (held) => Math.sign(synergy) * (dot(held.enables, card.rewards) + (held === card ? duplicate : 0)),
  );
  const most = highest(parts);
  return Math.abs(synergy) >= NOTABLE && most >= NOTABLE ? pool[parts.indexOf(most)].name : null;
}

// ---- Names

/**
 * Give a function that finds a card by its name in any case or accents, its full name, a half, or its oracle id.
 * @param {Card[]} cards
 */
function cardFinder(cards) {
  const exact = new Map(cards.map((card) => [card.name, card]));
  /** @type {Map<string, Card>} */
  const bySpelling = new Map();
  /** @type {(name: string, card: Card) => unknown} */
  const add = (name, card) => !name || bySpelling.has(nameKey(name)) || bySpelling.set(nameKey(name), card);
  for (const card of cards) add(card.name, card);
  for (const card of cards) card.otherNames.forEach((name) => add(name, card));
  return (/** @type {string} */ name) => {
    if (typeof name !== "string") fail(`A card must be given by its name, not as ${shown(name)}.`);
    const card =
      exact.get(name) ?? bySpelling.get(nameKey(name)) ?? bySpelling.get(nameKey(name.split(/ \/{1,3} /)[0]));
    if (card) return card;
    const likeness = cards.map((each) => similarity(nameKey(name), nameKey(each.name)));
    const best = highest(likeness);
    const remedy = best >= 0.5 ? `Did you mean ${shown(cards[likeness.indexOf(best)].name)}?` : "Check its spelling.";
    return fail(`The set has no card named ${shown(name)}. ${remedy}`);
  };
}

/**
 * Give what spellings of one name share: its words, without case, accents, punctuation or Alchemy's `A-`.
 * @param {string} name
 */
function nameKey(name) {
  const letters = name
    .replace(/(^|\/\/ )A-/g, "$1")
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\p{M}'’‘`]/gu, "");
  return (
    letters
      .replaceAll("æ", "ae")
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(" ") ?? name
  );
}

/**
 * Give the share of two texts' pairs of letters that both have.
 * @param {string} a
 * @param {string} b
 */
function similarity(a, b) {
  const shared = times(b.length - 1, (i) => Number(a.includes(b.slice(i, i + 2))));
  return (2 * sum(shared)) / Math.max(a.length + b.length - 2, 1);
}

// ---- Reading files and arguments

/**
 * Check and copy what a pick uses of ratings.json. A weight or an array that the file lacks is zero.
 * @param {unknown} ratings
 * @param {string} pod
 */
function readRatings(ratings, pod) {
  const file = readFile(ratings, "ratings.json");
  const at = (/** @type {string} */ field) => `ratings.json: ${field}`;
  const strategies = entries(at("strategies"), file.strategies).map((each) => ({
    name: text(at("a strategy's name"), each?.name),
    colors: /^[WUBRG]+$/.test(each.colors)
      ? String(each.colors)
      : damaged(at("a strategy's colors"), "letters of WUBRG"),
  }));
  if (PAIRS.some((pair, k) => strategies[k]?.colors !== pair))
    damaged(at("the first ten strategies"), PAIRS.join(", "));
  const cards = entries(at("cards"), file.cards).map((card, c) => readCard(card, at(`cards.${c}`), strategies.length));
  const set_code = text(at("set_code"), file.set_code);
  const bot = object(at("bots"), file.bots)[pod];
  if (!bot)
    fail(`${set_code} has no ratings for the ${pod} pod. Set calibration.field_pod = true and calibrate it again.`);
  return {
    set_code,
    run_id: text(at("run_id"), file.run_id ?? ""),
    credit: text(at("credit"), file.credit ?? ""),
    isFull: oneOf(at("model"), file.model, ["core", "full"]) === "full",
    shape: readShape(file.shape, at("shape")),
    strategies,
    cards,
    weights: readWeights(object(at("weights"), file.weights), at("weights")),
    bot: readBot(bot, at(`bots.${pod}`), cards.length, strategies.length),
    population: file.population ? readPopulation(file.population, bot.tastes ?? {}, at("population")) : null,
  };
}

/**
 * @param {unknown} parsed
 * @param {string} name
 */
function readFile(parsed, name) {
  if (!isObject(parsed) || !("format_version" in parsed)) {
    fail(`Expected the parsed contents of a ${name}, not ${shown(parsed)}. Read the file, and give it to JSON.parse.`);
  }
  if (wholeNumber(`${name}: format_version`, parsed.format_version) > FORMAT_VERSION) {
    fail(
      `This ${name} has format version ${parsed.format_version}, and this draftcal.js reads up to ${FORMAT_VERSION}. Upgrade draftcal.js.`,
    );
  }
  return /** @type {any} */ (parsed);
}

/**
 * @param {unknown} given
 * @param {string} where
 * @returns {Readonly<Shape>}
 */
function readShape(given, where) {
  const entry = object(where, given);
  const counts = byKey(["pack_size", "pod_size", "rounds", "cards_per_pick"], (key) =>
    wholeNumber(`${where}.${key}`, entry[key], 1, MOST_CARDS),
  );
  const cards_left = wholeNumber(`${where}.cards_left`, entry.cards_left ?? 0, 0, counts.pack_size - 1);
  if (counts.rounds * counts.pod_size * counts.pack_size > MOST_CARDS)
    damaged(where, `a draft of at most ${MOST_CARDS} cards`);
  return Object.freeze({ ...counts, cards_left });
}

/**
 * @param {unknown} given
 * @param {string} where
 * @param {number} strategies
 */
function readCard(given, where, strategies) {
  const card = object(where, given);
  return {
    ...byKey(["full_name", "oracle_id", "rarity", "type_line", "spell_colors"], (key) =>
      text(`${where}.${key}`, card[key] ?? ""),
    ),
    name: text(`${where}.name`, card.name),
    reach: entries(`${where}.reach`, card.reach, strategies).map((r) => wholeNumber(`${where}.reach`, r, 0, 7)),
    jobs: numbers(`${where}.jobs`, card.jobs, JOBS.length),
  };
}

/**
 * @param {any} weights
 * @param {string} where
 */
function readWeights(weights, where) {
  /** @type {(key: string, size?: number) => number[]} */
  const read = (key, size) => numbers(`${where}.${key}`, weights[key] ?? zeros(size ?? 1), size);
  return {
    ...byKey(CURVES, (key) => read(key)),
    worth: read("worth", 2),
    late_sharpness: read("late_sharpness", 2),
    reach: read("reach", 6),
    pace: read("pace", JOBS.length),
    satiety: read("satiety", JOBS.length),
  };
}

/**
 * @param {any} bot
 * @param {string} where
 * @param {number} cards
 * @param {number} strategies
 */
function readBot(bot, where, cards, strategies) {
  /** @type {(key: string, size: number) => number[]} */
  const vector = (key, size) => numbers(`${where}.${key}`, bot[key] ?? zeros(size), size);
  /** @type {(key: string, width: number) => number[][]} */
  const byCard = (key, width) => matrix(`${where}.${key}`, bot[key] ?? times(cards, () => zeros(width)), cards, width);
  return {
    rating: numbers(`${where}.rating`, bot.rating, cards),
    offset: byCard("offset", strategies),
    preference: vector("preference", strategies),
    gamble: vector("gamble", cards),
    late_draft: vector("late_draft", cards),
    late_pack: vector("late_pack", cards),
    enables: byCard("enables", SYNERGY_RANK),
    rewards: byCard("rewards", SYNERGY_RANK),
    tier: bot.tier ? vector("tier", cards).map((tier) => wholeNumber(`${where}.tier`, tier, -1, 1)) : null,
  };
}

/**
 * @param {any} population
 * @param {any} tastes
 * @param {string} where
 */
function readPopulation(population, tastes, where) {
  const count = TRAITS.length;
  if (String(population.traits ?? TRAITS) !== String(TRAITS)) damaged(`${where}.traits`, "draftcal's traits");
  const factor = cholesky(matrix(`${where}.correlation`, population.correlation, count, count));
  if (!factor.every((row, i) => row[i] > 0)) damaged(`${where}.correlation`, "positive definite");
  const spread = numbers(`${where}.spread`, population.spread, count);
  if (spread.some((sd) => sd < 0)) damaged(`${where}.spread`, "0 or more");
  const keys = /** @type {(keyof typeof NO_TASTES)[]} */ (Object.keys(NO_TASTES));
  return { spread, factor, tastes: byKey(keys, (key) => finite(`ratings.json: tastes.${key}`, tastes[key] ?? 0)) };
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  throw new DraftcalError(message);
}

/** @type {(what: string, wanted: string) => never} */
const damaged = (what, wanted) => fail(`${what} must be ${wanted}.`);

/** @type {(what: string, wanted: string, value: unknown) => never} */
const refuse = (what, wanted, value) => damaged(what, `${wanted}, not ${shown(value)}`);

/** @param {unknown} value */
function shown(value) {
  if (typeof value === "string") return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (value instanceof Promise) return "a promise that was not awaited";
  return isObject(value) ? "this object" : String(value);
}

/** @type {(value: unknown) => value is object} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(what: string, value: unknown) => any} */
const object = (what, value) => (isObject(value) ? value : refuse(what, "an object", value));

/** @type {(what: string, value: unknown) => string} */
const text = (what, value) => (typeof value === "string" ? value : refuse(what, "a string", value));

/** @type {(what: string, value: unknown) => any[]} */
const list = (what, value) => (Array.isArray(value) ? Array.from(value) : refuse(what, "an array", value));

/** @type {(what: string, value: any) => number} */
const finite = (what, value) => (Number.isFinite(value) ? value : refuse(what, "a finite number", value));

/** @type {(what: string, value: any, choices: string[]) => string} */
const oneOf = (what, value, choices) =>
  choices.includes(value) ? value : refuse(what, choices.map(shown).join(" or "), value);

/** @type {(what: string, value: any, least?: number, most?: number) => number} */
const wholeNumber = (what, value, least = 0, most = Number.MAX_SAFE_INTEGER) =>
  Number.isInteger(value) && least <= value && value <= most
    ? value
    : refuse(what, `a whole number from ${least} to ${most}`, value);

/** @type {(what: string, value: unknown, size?: number) => any[]} */
const entries = (what, value, size) => {
  const found = list(what, value);
  return found.length === (size ?? (found.length || 1))
    ? found
    : refuse(what, `an array of ${size ?? "one or more"}`, value);
};

/** @type {(what: string, value: unknown, size?: number) => number[]} */
const numbers = (what, value, size) => entries(what, value, size).map((each) => finite(what, each));

/** @type {(what: string, value: unknown, height: number, width: number) => number[][]} */
const matrix = (what, value, height, width) =>
  entries(what, value, height).map((row, i) => numbers(`${what}.${i}`, row, width));

/**
 * Refuse an option with an unknown name, which would otherwise be lost in silence.
 * @template {object} T
 * @param {T} options
 * @param {string[]} names
 */
function known(options, names) {
  if (!isObject(options)) refuse("Options", `an object with any of ${names.join(", ")}`, options);
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown !== undefined) fail(`There is no option ${shown(unknown)}. The options are ${names.join(", ")}.`);
  return options;
}

// ---- Random numbers

// The streams of one seed. Each turn's noise has its own, from NOISE on.
const PERSONALITY = 0;
const PACKS = 1;
const SEATS = 2;
const NOISE = 3;

function randomSeed() {
  return Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
}

/**
 * Make a generator of uniform numbers in (0, 1). It is sfc32, which gives the same numbers in every engine.
 * @param {number} seed
 * @param {number} stream
 */
function generator(seed, stream) {
  let a = stream;
  let b = seed | 0;
  let c = Math.floor(seed / 2 ** 32);
  let counter = 1;
  const next = () => {
    const result = (a + b + counter) | 0;
    counter += 1;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return ((result >>> 0) + 0.5) / 2 ** 32;
  };
  for (let i = 0; i < 20; i++) next(); // so that neighbouring seeds have nothing in common
  return next;
}

/**
 * Find the position that a uniform number draws from these chances.
 * @param {number[]} chances
 * @param {number} uniform
 */
function draw(chances, uniform) {
  let reached = 0;
  for (const [position, chance] of chances.entries()) {
    reached += chance;
    if (uniform < reached) return position;
  }
  return chances.indexOf(highest(chances)); // only rounding leads here
}

// ---- Arithmetic

const TASTES = times(256, (i) => normalQuantile((i + 0.5) / 256));

/**
 * Solve Φ(x) = p by Newton's method, with the series Φ(x) = 1/2 + φ(x) · (x + x³/3 + x⁵/15 + …).
 * @param {number} p
 */
function normalQuantile(p) {
  let x = 0;
  for (let step = 0; step < 10; step++) {
    let series = 0;
    for (let n = 3, term = x; Math.abs(term) > 1e-12; n += 2) {
      series += term;
      term *= (x * x) / n;
    }
    x += (p - 0.5) * Math.sqrt(2 * Math.PI) * Math.exp((x * x) / 2) - series;
  }
  return x;
}

/** @param {string} name */
function crc32(name) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(name)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/**
 * Give the lower Cholesky factor.
 * @param {number[][]} square
 */
function cholesky(square) {
  const factor = square.map((row) => zeros(row.length));
  for (const [i, row] of factor.entries()) {
    for (let j = 0; j <= i; j++) {
      const rest = square[i][j] - dot(row, factor[j]);
      row[j] = i === j ? Math.sqrt(rest) : rest / factor[j][j];
    }
  }
  return factor;
}

/**
 * Give the point at a share of the way along the straight lines through evenly spaced knots.
 * @param {number[]} knots
 * @param {number} share
 */
function interpolate(knots, share) {
  const position = share * (knots.length - 1);
  const below = knots[Math.floor(position)];
  return below + (position % 1) * (knots[Math.ceil(position)] - below);
}

/** @type {(values: number[], share: number) => number} */
const quantile = (values, share) =>
  interpolate(
    [...values].sort((a, b) => a - b),
    share,
  );

/** @param {number[]} scores */
function softmax(scores) {
  const best = highest(scores);
  const odds = scores.map((score) => Math.exp(score - best));
  const total = sum(odds);
  return odds.map((each) => each / total);
}

/** @type {(a: number[], b: number[]) => number} */
const dot = (a, b) => {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
};

/** @type {(totals: number[], values: number[]) => void} */
const addTo = (totals, values) => {
  for (let i = 0; i < totals.length; i++) totals[i] += values[i];
};

const softplus = (/** @type {number} */ x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
const sum = (/** @type {number[]} */ values) => values.reduce((total, value) => total + value, 0);
const mean = (/** @type {number[]} */ values) => sum(values) / values.length;
const highest = (/** @type {number[]} */ values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const zeros = (/** @type {number} */ size) => /** @type {number[]} */ (Array(size).fill(0));
const identity = (/** @type {number} */ size) => times(size, (i) => times(size, (j) => Number(i === j)));

/**
 * @template T
 * @param {number} count
 * @param {(index: number) => T} make
 */
function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

/**
 * Make an object with a value for each key.
 * @template {string} K
 * @template T
 * @param {readonly K[]} keys
 * @param {(key: K, index: number) => T} make
 */
function byKey(keys, make) {
  return /** @type {Record<K, T>} */ (Object.fromEntries(keys.map((key, index) => [key, make(key, index)])));
}
