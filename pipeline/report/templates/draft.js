// The draft page: choose a difficulty, draft, and sort out a deck. The address's query names the draft.
const DIFFICULTIES = ["easy", "normal", "hard"];
const RARITIES = ["mythic", "rare", "uncommon", "common"];
const HINTS = 3;

// `saved` is all that is stored of the draft, and the rest follows from it.
const game = { saved: null, run: null, bot: null, adviser: null, pod: null, chosen: null };

const myPool = () => game.pod.seats[0].pool.map(cardNamed);
const queryOf = ({ seed, difficulty }) => `?seed=${seed}&difficulty=${difficulty}`;
const randomNumbers = (count) => [...crypto.getRandomValues(new Uint32Array(count))];

function caution(text) {
  const isSaid = [...byId("cautions").children].some((line) => line.textContent === text);
  if (!isSaid) byId("cautions").append(element("p", text, "caution"));
}

function save() {
  game.saved.isOver = game.pod.is_over;
  if (!storeDraft(game.saved, game.run))
    caution("This browser's storage is full or turned off, so a reload will lose your latest picks.");
}

// ---- Starting

function showStart(seed) {
  const form = byId("start");
  form.hidden = false;
  form.elements.seed.value = seed ?? "";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = form.elements.seed.value.trim();
    const seed = typed ? Number(typed) : randomNumbers(1)[0] % 1e9;
    location.assign(queryOf({ seed, difficulty: form.elements.difficulty.value }));
  });
  const mine = storedDrafts().filter((saved) => saved.setCode === published.run.ratings.set_code);
  byId("earlier").hidden = !mine.length;
  byId("earlier")
    .querySelector("ul")
    .append(...mine.map(earlierDraft));
}

function earlierDraft(saved) {
  const state = saved.isOver ? "finished" : `${some(saved.picks.length, "card")} taken`;
  const link = element(
    "a",
    `${new Date(saved.startedAt).toLocaleDateString()}, ${saved.difficulty}, seed ${saved.seed}: ${state}`,
  );
  link.href = queryOf(saved);
  const forget = element("button", "Delete", "button");
  const item = holding("li", "", link, " ", forget);
  forget.addEventListener("click", () => {
    if (!confirm("Delete this draft from this browser?")) return;
    forgetDraft(saved);
    item.remove();
  });
  return item;
}

function newDraft(name) {
  return {
    ...name,
    id: randomNumbers(4)
      .map((number) => number.toString(16).padStart(8, "0"))
      .join(""),
    runId: published.run.ratings.run_id,
    startedAt: new Date().toISOString(),
    packs: published.Boosters.load(published.boosters).open({ seed: name.seed }),
    picks: [],
    deck: null,
  };
}

// A short name for a pod's packs. It tells when a link's seed opens other packs than it did for its sender.
function packsKey(packs) {
  const letters = [...JSON.stringify(packs)];
  return letters.reduce((hash, letter) => (Math.imul(hash, 31) + letter.codePointAt(0)) >>> 0, 0).toString(36);
}

function resume(name, wantedPacks) {
  game.saved = stored(draftKey(name)) ?? newDraft(name);
  game.run = storedRun(game.saved) ?? published.run;
  const { seed, difficulty, packs, picks } = game.saved;
  const { ratings, layout, cohort } = game.run;
  learnCards(game.run);
  Object.assign(draft, layout);
  game.bot = published.Bot.load(ratings, { difficulty });
  game.adviser = published.Bot.load(ratings);
  game.pod = new published.Pod(game.bot, packs, { seed, people: 1 });
  for (const card of picks) game.pod.step(card);

  const address = `${queryOf(name)}&packs=${packsKey(packs)}`;
  history.replaceState(history.state, "", address + location.hash);
  byId("link").href = address;
  byId("about").hidden = false;
  byId("table").textContent = `${some(game.pod.seats.length - 1, `${difficulty} bot`)}, seed ${seed}.`;
  byId("run").textContent = `Ratings of run ${ratings.run_id}. ${cohort}`;
  if (wantedPacks && wantedPacks !== packsKey(packs))
    caution("The set was updated after this link was made, so your packs differ from its sender's.");
  if (ratings.run_id !== published.run.ratings.run_id)
    caution("The set has newer ratings. This draft keeps the bots that it began with.");
  if (game.pod.is_over) showEnd();
  else showTurn();
}

// ---- Drafting

function inPackOrder(a, b) {
  const rank = (card) => (card.isBasic ? 9 : (RARITIES.indexOf(card.rarity) + 5) % 5);
  const hue = (card) => (card.colors.length === 1 ? COLORS.indexOf(card.colors) : 6 - Math.sign(card.colors.length));
  return rank(a) - rank(b) || hue(a) - hue(b) || byCostAndName(a, b);
}

// Show each symbol such as {W} as a disc.
function withSymbols(text) {
  const piece = (part, i) => (i % 2 ? element("span", part, `symbol ${/^[WUBRG]$/.test(part) ? part : "C"}`) : part);
  return text.split(/\{([^{}]{1,5})\}/).map(piece);
}

function cardFace(card) {
  const face = holding(
    "button",
    `face ${card.color}`,
    holding("span", "title", element("b", card.name), " ", holding("span", "cost", ...withSymbols(card.cost))),
    element("span", card.type || "No card file describes it", "faint"),
    holding("span", "rules", ...withSymbols(card.text)),
    holding("span", "foot", element("span", card.rarity, "faint"), element("b", card.stats)),
  );
  if (showsImages.checked) face.dataset.card = card.place;
  face.addEventListener("click", () => (face.ariaPressed === "true" ? take() : choose(card, face)));
  return face;
}

function choose(card, face) {
  game.chosen = card;
  for (const each of byId("offer").children) each.ariaPressed = each === face;
  byId("take").disabled = !card;
  byId("take").textContent = card ? `Take ${card.name}` : "Choose a card";
}

function showTurn() {
  const pool = myPool();
  const colors = poolColors(pool);
  byId("drafting").hidden = false;
  byId("now").textContent = draft.labels[game.pod.turn];
  byId("offer").replaceChildren(...game.pod.pack(0).map(cardNamed).sort(inPackOrder).map(cardFace));
  byId("advice").replaceChildren();
  byId("hint").ariaExpanded = false;
  byId("held").textContent =
    `Your pool: ${some(pool.length, "card")}${colors.length === 2 ? `, with most in ${inWords(colors)}` : ""}`;
  byId("pool").replaceChildren(...cardGroups(pool).map(cardGroup));
  byId("pool").hidden = !pool.length;
  choose(null, null);
}

function take() {
  game.pod.step(game.chosen.name);
  game.saved.picks.push(game.chosen.name);
  save();
  if (game.pod.is_over) showEnd();
  else showTurn();
  const heading = byId(game.pod.is_over ? "built" : "now");
  heading.focus({ preventScroll: true });
  if (heading.getBoundingClientRect().top < 0) heading.scrollIntoView();
}

function hint() {
  const [{ pool, seen }] = game.pod.seats;
  const seat = game.adviser.seat({ personality: {}, pool, seen });
  const pack = game.pod.pack(0);
  const facts = factsAt(game.adviser, seat, pack, {});
  const options = [...new Map(optionsOf(seat, pack).map((option) => [option.card, option])).values()];
  const likeliest = options.filter((option) => option.chance !== null).slice(0, HINTS);
  const line = element(
    "p",
    `The bot would take: ${likeliest.map(({ card, chance }) => `${card.name} (${percent(chance)})`).join(", ")}.`,
  );
  const [best, rival] = options;
  if (!rival) return [line];
  const why = (option, other) => reasonsFor(option.card.place, reasons(facts, option, other));
  return [line, holding("div", "reasons", why(best, rival), why(rival, best))];
}

function toggleHint() {
  const isWanted = !byId("advice").hasChildNodes();
  byId("advice").replaceChildren(...(isWanted ? hint() : []));
  byId("hint").ariaExpanded = isWanted;
}

// ---- Afterwards

function showEnd() {
  byId("drafting").hidden = true;
  byId("building").hidden = false;
  game.saved.deck ??= quickDeck(myPool());
  draft.seats = game.pod.seats.map((seat, s) => ({
    ...seatStory(game.run.ratings, s ? game.bot : game.adviser, seat, s === 0),
    ...deckStory(seat, s ? quickDeck(seat.pool.map(cardNamed)) : game.saved.deck),
  }));
  showOwnDeck();
  showReplay();
}

function changeDeck(deck) {
  game.saved.deck = deck;
  save();
  Object.assign(draft.seats[0], deckStory(game.pod.seats[0], deck));
  showOwnDeck();
  showDeck(0);
}

// Move a card between the deck and the sideboard. The basic lands follow, until they have been set by hand.
function moveCard(position) {
  const pool = myPool();
  const { main, basics, hasOwnBasics } = game.saved.deck;
  const moved = main.includes(position) ? main.filter((each) => each !== position) : [...main, position];
  changeDeck({ main: moved, hasOwnBasics, basics: hasOwnBasics ? basics : basicsFor(moved.map((each) => pool[each])) });
  byId(`move-${position}`).focus({ preventScroll: true });
}

function setBasics() {
  const basics = [...byId("basics").querySelectorAll("input")].map((input) =>
    Math.min(Math.max(Math.floor(input.value), 0), DECK_SIZE),
  );
  changeDeck({ main: game.saved.deck.main, basics, hasOwnBasics: true });
}

function movableGroups(pool, positions, sign, action) {
  const item = (position) => {
    const button = element("button", sign, "button");
    button.id = `move-${position}`;
    button.ariaLabel = `${action} ${pool[position].name}`;
    button.addEventListener("click", () => moveCard(position));
    return holding("li", "", button, cardName(pool[position].place));
  };
  const sorted = [...positions].sort((a, b) => byCostAndName(pool[a], pool[b]));
  const group = ([heading, members]) =>
    holding("div", "", element("h4", heading), holding("ul", "", ...members.map(item)));
  return underHeadings(sorted, (position) => pool[position]).map(group);
}

function showOwnDeck() {
  const pool = myPool();
  const { main, basics } = game.saved.deck;
  const played = main.map((position) => pool[position]);
  const left = [...pool.keys()].filter(
    (position) => !main.includes(position) && !BASIC_LANDS.includes(pool[position].name),
  );
  const size = main.length + sumOf(basics);
  const lands = countOf(played, (card) => card.isLand) + sumOf(basics);
  const counts = `${some(size, "card")}, with ${some(
    countOf(played, (card) => card.isCreature),
    "creature",
  )} and ${some(lands, "land")}.`;
  byId("counts").textContent =
    `${deckNote({ label: draft.seats[0].deck.label })} ${counts}${size < DECK_SIZE ? ` A deck needs ${DECK_SIZE}.` : ""}`;
  byId("main").replaceChildren(...movableGroups(pool, main, "−", "Take out"));
  byId("side").replaceChildren(...movableGroups(pool, left, "+", "Add"));
  byId("basics")
    .querySelectorAll("input")
    .forEach((input, k) => (input.value = basics[k]));
  byId("arena").value = arenaText(pool, game.saved.deck);
}

// The clipboard is closed to a page that is served without TLS, and then the reader copies by hand.
async function copy(text, status, showText) {
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied.";
  } catch {
    status.textContent = showText();
  }
}

function copyDeck() {
  copy(byId("arena").value, byId("done"), () => {
    byId("arena").closest("details").open = true;
    byId("arena").select();
    return "Copy the selected text.";
  });
}

function copyLink(event) {
  event.preventDefault();
  copy(byId("link").href, byId("shared"), () => `Copy this address: ${byId("link").href}`);
}

// The pick table, as JSON Lines: a row for each card taken.
function savePicks() {
  const { setCode, id, startedAt } = game.saved;
  const [{ pool, seen }] = game.pod.seats;
  const row = (card, t) => ({
    set_code: setCode,
    draft_id: id,
    pack_number: draft.packs[t],
    pick_number: draft.picks[t],
    card,
    pack: seen[t],
    drafted_at: startedAt,
    pod_size: game.pod.seats.length,
    is_against_bots: true,
  });
  const lines = pool.map((card, t) => `${JSON.stringify(row(card, t))}\n`);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  link.download = `${setCode.replace(/\W+/g, "-")}-picks-${id.slice(0, 8)}.jsonl`;
  link.click();
  byId("done").textContent = `Give ${link.download} to draftcal review or draftcal ingest.`;
}

function start() {
  const query = new URLSearchParams(location.search);
  const seed = query.get("seed");
  const difficulty = query.get("difficulty");
  const isSeed = /^\d{1,15}$/.test(seed);
  if (seed !== null && !isSeed)
    caution("The link's seed is not a whole number of up to 15 digits. Ask for the link again, or start a new draft.");
  if (!isSeed || !DIFFICULTIES.includes(difficulty)) {
    showStart(isSeed ? seed : null);
    return;
  }
  const name = { setCode: published.run.ratings.set_code, seed: Number(seed), difficulty };
  try {
    resume(name, query.get("packs"));
  } catch (error) {
    caution(`The stored draft cannot be opened. ${error.message} Delete it, or start another.`);
    showStart(null);
    return;
  }
  save();
  // Another tab may play the same draft, and this one must not write an older state over that.
  const follow = () => {
    const { picks, deck } = stored(draftKey(name)) ?? game.saved;
    if (picks.length > game.saved.picks.length || (deck && JSON.stringify(deck) !== JSON.stringify(game.saved.deck)))
      location.reload();
  };
  addEventListener("storage", (event) => event.key === draftKey(name) && follow());
  addEventListener("pageshow", (event) => event.persisted && follow());
}

byId("take").addEventListener("click", take);
byId("hint").addEventListener("click", toggleHint);
byId("link").addEventListener("click", copyLink);
byId("copy").addEventListener("click", copyDeck);
byId("download").addEventListener("click", savePicks);
byId("suggest").addEventListener("click", () => changeDeck(quickDeck(myPool())));
byId("basics").addEventListener("change", setBasics);
showsImages.addEventListener("change", () => byId("drafting").hidden || showTurn());
addEventListener("DOMContentLoaded", start); // by which time the bot's module has run
