// Why the bot puts one card above another, for a draft in the browser. This is pipeline/bots/reasons.py, claim for
// claim, and a test holds their sentences equal. A card here is an entry of `cards`.
const COLORS = "WUBRG";
const PAIRS = {{ pairs | tojson }};
const MATTERS = 0.2; // log-odds
const MOST_REASONS = 3;
const TOP_SHARE = 1 / 3; // of the set's cards, by rating
const LATE_AFTER = 4; // cards gone from the pack
const WANTED_CREATURES = 14;
const WANTED_REMOVAL = 5;
const WANTED_BY_SLOT = { 1: [5, "two"], 2: [5, "three"], 3: [4, "four"] };

const countOf = (items, test) => items.filter(test).length;
const sumOf = (values) => values.reduce((total, value) => total + value, 0);
const without = (colors, removed) => [...colors].filter((color) => !removed.includes(color)).join("");
const isCastable = (card, colors) => card.pips.some((cost) => cost.every((pip) => without(pip, colors) !== pip));
const isColoredSpell = (card) => !card.isLand && !isCastable(card, "");
const countColor = (color, among) => countOf(among, (card) => card.colors.includes(color));
const onlyColor = (card) => (card.colors.length === 1 && isColoredSpell(card) ? card.colors : "");
const some = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

// The first of the items with the highest figure.
function bestOf(items, figure) {
  const figures = items.map(figure);
  return items[figures.indexOf(Math.max(...figures))];
}

// The pair that casts most of the pool's coloured spells. Of tied pairs, the colour that all share.
function poolColors(pool) {
  const counts = PAIRS.map((pair) => countOf(pool, (card) => isColoredSpell(card) && isCastable(card, pair)));
  const leaders = PAIRS.filter((_, k) => counts[k] === Math.max(...counts));
  return [...COLORS].filter((color) => leaders.every((pair) => pair.includes(color))).join("");
}

function leastTopRating() {
  const ratings = cards.map((card) => card.rating).sort((a, b) => b - a);
  return ratings[Math.floor(TOP_SHARE * ratings.length)];
}

// What is known at one pick. `seen` has the pack that each pool card came from.
function pickFacts(shape, pack, pool, seen, personality) {
  const perRound = shape.pack_size - shape.cards_left;
  const colors = poolColors(pool);
  const lap = shape.pod_size * shape.cards_per_pick;
  const least = leastTopRating();
  const isLate = (gone) => gone % shape.cards_per_pick === 0 && LATE_AFTER <= gone && gone < LATE_AFTER + lap;
  const latePacks = [...seen, pack].filter((_, turn) => isLate(turn % perRound));
  return {
    shape,
    pack,
    pool,
    personality,
    colors,
    progress: pool.length / (shape.rounds * perRound),
    cameLate: latePacks.flat().filter((card) => card.rating >= least),
    isInside: (card) => isColoredSpell(card) && isCastable(card, colors),
    isOutside: (card) => colors.length === 2 && !isCastable(card, colors),
  };
}

// The true reasons for an option against its rival, the weightiest first, each as its sentence, term and lead.
function reasons(facts, option, rival) {
  const lead = (term) => option.terms[term] / 100 - rival.terms[term] / 100;
  const terms = Object.keys(CLAIMS).filter((term) => lead(term) >= MATTERS);
  terms.sort((a, b) => lead(b) - lead(a));
  const found = terms.map((term) => {
    const text = CLAIMS[term].map((claim) => claim(facts, option.card, rival.card)).find(Boolean);
    return [text, term.replaceAll("_", " "), option.terms[term] - rival.terms[term]];
  });
  return found.filter(([text]) => text).slice(0, MOST_REASONS);
}

function isRatedHigher(facts, card, rival) {
  return card.rating > rival.rating && `${card.name} has a higher rating than ${rival.name}.`;
}

function needsFewerColors(facts, card, rival) {
  const pairs = (each) => countOf(PAIRS, (pair) => isCastable(each, pair));
  if (card.isLand || !card.type || pairs(card) <= pairs(rival)) return null;
  return `More pairs of colours can cast ${card.name} than ${rival.name}.`;
}

function isInColors(facts, card, rival) {
  if (facts.colors.length < 2 || !facts.isInside(card) || facts.isInside(rival)) return null;
  const contrast = facts.isOutside(rival) ? `, and ${rival.name} is not` : "";
  return `${card.name} is in the pool's colours, ${inWords(facts.colors)}${contrast}.`;
}

function rivalIsOffColor(facts, card, rival) {
  const isOtherLand = card.isLand && without(card.makes, facts.colors);
  if (!facts.isOutside(rival) || facts.isOutside(card) || isOtherLand) return null;
  return `${rival.name} is outside the pool's colours, ${inWords(facts.colors)}.`;
}

function hasDeeperColor(facts, card, rival) {
  const other = without(rival.colors, card.colors);
  if (!card.colors || !other) return null;
  const held = (color) => countColor(color, facts.pool);
  const deep = bestOf([...(without(card.colors, rival.colors) || card.colors)], (color) => -held(color));
  const thin = bestOf([...other], (color) => -held(color));
  if (held(deep) <= held(thin)) return null;
  return `The pool has more ${COLOR_NAMES[deep]} cards than ${COLOR_NAMES[thin]}: ${held(deep)} to ${held(thin)}.`;
}

function isOfLikedColor(facts, card, rival) {
  const color = onlyColor(card);
  const isLiked = color && !rival.colors.includes(color) && facts.personality[`prefers_${color}`] > 0;
  return isLiked && `This bot likes ${COLOR_NAMES[color]} more than the mean bot does.`;
}

function gainsInPair(facts, card) {
  const gains = facts.isInside(card) && card.offset[PAIRS.indexOf(facts.colors)] >= MATTERS;
  return gains && `${card.name} is rated higher in ${inWords(facts.colors)} than it is overall.`;
}

function keepsColorOpen(facts, card, rival) {
  const color = onlyColor(card);
  if (!color || facts.colors.includes(color) || rival.colors.includes(color) || facts.progress >= 2 / 3) return null;
  const held = countColor(color, facts.pool);
  return held && `${card.name} keeps ${COLOR_NAMES[color]} open, where the pool has ${some(held, "card")}.`;
}

function colorCameLater(facts, card, rival) {
  const color = onlyColor(card);
  const other = onlyColor(rival);
  if (!color || !other) return null;
  const late = countColor(color, facts.cameLate);
  const fewer = countColor(other, facts.cameLate);
  if (late < fewer + 2) return null;
  const lastEarly = Math.ceil(LATE_AFTER / facts.shape.cards_per_pick);
  const more = `More top-rated ${COLOR_NAMES[color]} cards than ${COLOR_NAMES[other]}`;
  return `${more} have come after pick ${lastEarly} so far: ${late} to ${fewer}.`;
}

function cutsColor(facts, card) {
  const color = onlyColor(card);
  const isOnly = color && facts.pack.every((each) => each.type) && countColor(color, facts.pack) === 1;
  return isOnly && `${card.name} is the only ${COLOR_NAMES[color]} card in the pack.`;
}

// Say how few of a kind of spell the pool's colours cast, if the card adds one and its rival is not one.
function lack(facts, card, rival, kind, isKind, wanted) {
  if (facts.colors.length < 2 || facts.isOutside(card) || !isKind(card) || isKind(rival)) return null;
  const held = countOf(facts.pool, (each) => isKind(each) && !facts.isOutside(each));
  if (held + 1 > wanted * facts.progress) return null;
  const few = held ? `only ${held}` : "none";
  return `${card.name} is a ${kind}, and the pool has ${few} that ${inWords(facts.colors)} can cast.`;
}

function isNeededCreature(facts, card, rival) {
  return lack(facts, card, rival, "creature", (each) => each.isCreature, WANTED_CREATURES);
}

function isNeededRemoval(facts, card, rival) {
  return lack(facts, card, rival, "removal card", (each) => each.isRemoval, WANTED_REMOVAL);
}

function fillsCurve(facts, card, rival) {
  if (!WANTED_BY_SLOT[card.slot] || card.cost.includes("{X}")) return null;
  const [wanted, cost] = WANTED_BY_SLOT[card.slot];
  return lack(facts, card, rival, `${cost}-drop`, (each) => each.slot === card.slot, wanted);
}

function fixesMana(facts, card, rival) {
  const isUseful = card.isLand && facts.colors && !without(facts.colors, card.makes);
  return isUseful && card.isFixer && !rival.isFixer && `${card.name} can supply ${inWords(facts.colors, " or ")} mana.`;
}

function isRarer(facts, card, rival) {
  const holds = ["rare", "mythic"].includes(card.rarity) && ["common", "uncommon"].includes(rival.rarity);
  return holds && `${card.name} is ${card.rarity}, and ${rival.name} is ${rival.rarity}.`;
}

function suitsTheTime({ progress }, card) {
  if (card.lateDraft >= MATTERS && progress > 1 / 2)
    return `The bot wants ${card.name} more late in a draft than early.`;
  if (card.lateDraft <= -MATTERS && progress < 1 / 2)
    return `The bot wants ${card.name} more early in a draft than late.`;
  return null;
}

function hasPartner(facts, card) {
  const gain = (other) => sumOf(other.enables.map((factor, i) => factor * card.rewards[i]));
  const others = facts.pool.filter((other) => other !== card);
  const partner = bestOf(others, gain);
  return partner && gain(partner) >= MATTERS && `The bot wants ${card.name} more with ${partner.name} in the pool.`;
}

function rivalIsDuplicate(facts, card, rival) {
  const copies = (wanted) => countOf(facts.pool, (each) => each === wanted);
  return (
    copies(rival) > copies(card) && `The pool already has ${some(copies(rival), "copy", "copies")} of ${rival.name}.`
  );
}

function isToOwnTaste(facts, card, rival) {
  return facts.personality.taste_seed && `This bot's own taste favours ${card.name} over ${rival.name}.`;
}

// For each term, the claims to try. The first that holds is said.
const CLAIMS = {
  card_value: [isRatedHigher, needsFewerColors],
  commitment: [isInColors, rivalIsOffColor, hasDeeperColor],
  preference: [isOfLikedColor],
  pair_value: [gainsInPair],
  speculation: [keepsColorOpen],
  signals_received: [colorCameLater],
  signals_given: [cutsColor],
  roles: [isNeededRemoval, isNeededCreature],
  curve: [fillsCurve],
  fixing: [fixesMana],
  rare_drafting: [isRarer],
  timing: [suitsTheTime],
  synergy: [rivalIsDuplicate, hasPartner],
  taste: [isToOwnTaste],
};
