// Decks for a draft in the browser: a quick build, its basic lands, its label and Arena's text.
// A deck is { main, basics }: the positions in the pool of the cards played, and the basic lands of each colour.
const BASIC_LANDS = ["Plains", "Island", "Swamp", "Mountain", "Forest"];
const CURVE_LABELS = {{ curve_labels | tojson }};
const DECK_SIZE = 40;
const USUAL_SPELLS = 23;
const MOST_OF_A_SPLASH = 3; // spells that need one splashed colour
const MOST_SPLASHED = 5; // spells that need any
const SPLASH_SOURCES = 3;

// What a build gains or loses beside its cards' values, in log-odds
const NEEDED_CREATURE = 0.4;
const EARLIER_COPY = 0.7;
const SPLASHED_SPELL = 2.5;
const SPLASH = 3;
const SPLASH_BASIC = 1.5; // for each basic land that a splash takes
const MISSING_SPELL = 8;

const isSpell = (card) => card.slot !== null;
const isDual = (card, colors) =>
  card.isLand && !card.isBasic && without(colors, card.makes).length <= colors.length - 2;

// Take the best spells one at a time, for a pair and perhaps a splashed colour.
function buildIn(pool, pair, splash) {
  const main = [];
  const played = (test) => countOf(main, (position) => test(pool[position]));
  const isSplashed = (card) => !isCastable(card, pair);
  const canAdd = (position) => {
    const card = pool[position];
    if (main.includes(position) || !isSpell(card) || !isCastable(card, pair + splash)) return false;
    const symbols = Math.min(...card.pips.map((cost) => countOf(cost, (pip) => without(pip, pair) === pip)));
    return !symbols || (symbols === 1 && played(isSplashed) < MOST_OF_A_SPLASH);
  };
  const worth = (position) => {
    const card = pool[position];
    const isNeeded = card.isCreature && played((each) => each.isCreature) < WANTED_CREATURES;
    const losses = EARLIER_COPY * played((each) => each === card) + SPLASHED_SPELL * isSplashed(card);
    return card.deckValues[PAIRS.indexOf(pair)] + NEEDED_CREATURE * isNeeded - losses;
  };
  let score = 0;
  while (main.length < USUAL_SPELLS) {
    const best = bestOf([...pool.keys()].filter(canAdd), worth);
    if (best === undefined) break;
    score += worth(best);
    main.push(best);
  }
  const missing = USUAL_SPELLS - main.length;
  const colors = colorsNeeded(main.map((position) => pool[position]));
  const duals = [...pool.keys()].filter((position) => isDual(pool[position], colors)).slice(0, 8);
  const sources = countOf(duals, (position) => pool[position].makes.includes(splash));
  const splashCost = splash ? SPLASH + SPLASH_BASIC * Math.max(SPLASH_SOURCES - sources, 0) : 0;
  return { main: [...main, ...duals], missing, score: score - MISSING_SPELL * missing - splashCost };
}

// A deck of two colours, with a splash where that pays.
function quickDeck(pool) {
  const builds = PAIRS.flatMap((pair) => ["", ...without(COLORS, pair)].map((splash) => buildIn(pool, pair, splash)));
  const { main, missing } = bestOf(builds, (build) => build.score);
  return { main, missing, basics: basicsFor(main.map((position) => pool[position])) };
}

// The fewest colours that cast every spell.
function colorsNeeded(spells) {
  const sets = Array.from({ length: 31 }, (_, i) => [...COLORS].filter((_, k) => ((i + 1) >> k) & 1).join(""));
  const enough = sets.filter((colors) => spells.every((card) => isCastable(card, colors)));
  return bestOf(enough, (colors) => -colors.length);
}

// Fill a deck with basic lands, so that each colour's sources go with the square root of its symbols.
function basicsFor(played) {
  const spells = played.filter(isSpell);
  const colors = colorsNeeded(spells);
  const pips = spells.flatMap((card) =>
    bestOf(card.pips, (cost) => -countOf(cost, (pip) => without(pip, colors) === pip)),
  );
  const symbols = (color) => countOf(pips, (pip) => pip.includes(color));
  const basics = [...COLORS].map(() => 0);
  const sources = (color) =>
    basics[COLORS.indexOf(color)] + countOf(played, (card) => card.isLand && card.makes.includes(color));
  const need = (color) => Math.sqrt(symbols(color) + 1) / (sources(color) + 1);
  for (let size = played.length; size < DECK_SIZE; size++) basics[COLORS.indexOf(bestOf([...colors], need))] += 1;
  return basics;
}

// Such as WUr, for white and blue with a splash of red. The rule is splash_of in pipeline/cards/colors.py.
function deckLabel(spells) {
  if (!spells.length) return "";
  const colors = colorsNeeded(spells);
  const uncastable = (among) => countOf(spells, (card) => !isCastable(card, among));
  const needing = (color) => uncastable(without(colors, color));
  const leastNeededFirst = [...colors].sort((a, b) => needing(a) - needing(b));
  let main = colors;
  for (const color of leastNeededFirst.slice(0, -1)) {
    const rest = without(main, color);
    if (needing(color) <= MOST_OF_A_SPLASH && uncastable(rest) <= MOST_SPLASHED) main = rest;
  }
  return main + without(colors, main).toLowerCase();
}

function byCostAndName(a, b) {
  return a.manaValue - b.manaValue || Number(a.name > b.name) - Number(a.name < b.name);
}

// Each card once, after its number of copies.
function counted(some) {
  return [...new Set(some)].sort(byCostAndName).map((card) => [countOf(some, (each) => each === card), card]);
}

function headingOf(card) {
  if (isSpell(card)) return `Costing ${CURVE_LABELS[card.slot]}`;
  return card.isLand ? "Lands" : "Other cards";
}

// Sort items under the heading of their card, with no empty group.
function underHeadings(items, cardOf) {
  const headings = [...CURVE_LABELS.map((label) => `Costing ${label}`), "Other cards", "Lands"];
  const groups = headings.map((heading) => [heading, items.filter((item) => headingOf(cardOf(item)) === heading)]);
  return groups.filter(([, members]) => members.length);
}

// Cards, and any basic lands, as the groups that cardGroup draws.
function cardGroups(some, basics = []) {
  const placeOf = (name) => cards.find((card) => card.name === name)?.place ?? name;
  const lands = basics.map((copies, k) => [copies, { isLand: true, slot: null, place: placeOf(BASIC_LANDS[k]) }]);
  const entries = [...counted(some), ...lands.filter(([copies]) => copies)];
  const placed = ([copies, card]) => [copies, card.place];
  return underHeadings(entries, ([, card]) => card).map(([heading, members]) => [heading, members.map(placed)]);
}

function arenaText(pool, { main, basics }) {
  const line = (copies, name) => (copies ? `${copies} ${name.trim().replace(/\s+/g, " ")}\n` : "");
  const lines = (some) =>
    counted(some)
      .map(([copies, card]) => line(copies, card.name))
      .join("");
  const played = main.map((position) => pool[position]);
  const left = pool.filter((card, position) => !main.includes(position) && !BASIC_LANDS.includes(card.name));
  const spells = lines(played.filter((card) => !card.isLand));
  const lands =
    lines(played.filter((card) => card.isLand)) + basics.map((copies, k) => line(copies, BASIC_LANDS[k])).join("");
  return `Deck\n${spells}${lands}${left.length ? `\nSideboard\n${lines(left)}` : ""}`;
}
