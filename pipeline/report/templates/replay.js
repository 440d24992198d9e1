// Shows one seat's view of one pick. The address names the view, so links and the Back button work.
const NOTABLE = 20; // hundredths
const VISITED = "visited"; // the state of a history entry whose scroll position the browser will restore
const byId = (id) => document.getElementById(id);
const COLOR_NAMES = {{ color_names | tojson }};
const seatButtons = [];
const stories = [];
const view = { seat: 0, turn: 0 };

const signed = (hundredths) => `${hundredths < 0 ? "−" : "+"}${(Math.abs(hundredths) / 100).toFixed(2)}`;
const unpacked = ([card, chance, ...terms]) => ({ card, chance, terms, score: terms.reduce((a, b) => a + b) });

function percent(chance) {
  if (chance === null) return "barred";
  return chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`;
}

function holding(tag, className, ...children) {
  const parent = element(tag, "", className);
  parent.append(...children);
  return parent;
}

function cardName(place) {
  const name = element("span", cards[place].name, `card ${cards[place].color}`);
  name.dataset.card = place;
  return name;
}

function reasonsFor(place, reasons) {
  if (!reasons?.length) return "";
  const item = ([text, term, lead]) => holding("li", "", `${text} `, element("span", `(${term} ${signed(lead)})`, "faint"));
  return holding("div", "", element("b", `For ${cards[place].name}`), holding("ul", "", ...reasons.map(item)));
}

function why(seat, turn, options) {
  const chanceOf = (place) => ` (${percent(options.find((option) => option.card === place).chance)})`;
  const words = [seat.isPerson ? "You took " : "It took ", cardName(turn.taken)];
  if (turn.rival !== null) words.push(chanceOf(turn.taken), " over ", cardName(turn.rival), chanceOf(turn.rival));
  for (const place of turn.takenNext) words.push(", and then ", cardName(place));
  const plans = turn.plans.filter(([, chance]) => chance > 0).map(([name, chance]) => `${name} ${percent(chance)}`);
  const whose = seat.isPerson ? " These figures are the bot's view of your seat." : "";
  return [
    holding("p", "", ...words, `. ${turn.remark}`),
    holding("div", "reasons", reasonsFor(turn.taken, turn.forTaken), reasonsFor(turn.rival, turn.forRival)),
    element("p", `Heading for ${plans.join(", ")}.${whose}`, "faint"),
  ];
}

function termCell(size, isPackMean) {
  const isNotable = Math.abs(size) >= NOTABLE && !isPackMean;
  const side = size > 0 ? "for" : "against";
  return element("td", size ? signed(size) : "", isNotable ? side : "faint");
}

function showPack(options, takenCard) {
  const table = byId("pack");
  const taken = options.find((option) => option.card === takenCard);
  const used = [...draft.terms.keys()].filter((i) => options.some((option) => option.terms[i]));
  const titles = ["Card", "Chance", "Score", ...used.map((i) => draft.terms[i])];
  const row = (option) => {
    const copies = options.filter((other) => other.card === option.card).length;
    return holding(
      "tr",
      option === taken ? "taken" : "",
      holding("td", "", cardName(option.card)),
      element("td", percent(option.chance && option.chance / copies)),
      element("td", signed(option.score)),
      ...used.map((i) => termCell(option.terms[i], i === draft.terms.length - 1)),
    );
  };
  table.hidden = !options.length;
  table.tHead.replaceChildren(holding("tr", "", ...titles.map((title) => element("th", title))));
  table.tBodies[0].replaceChildren(...options.map(row));
}

// Draw a part of the page again, and keep the keyboard's place among its cards.
function redraw(part, draw) {
  const names = () => [...part.querySelectorAll(".card")];
  const focused = names().indexOf(document.activeElement);
  draw();
  for (const name of names()) name.tabIndex = -1;
  if (focused >= 0) (names()[focused] ?? names().at(-1) ?? byId("next")).focus({ preventScroll: true });
}

function listPicks(story, s) {
  const rounds = story.querySelector(".picks");
  draft.seats[s].turns.forEach((turn, t) => {
    if (draft.packs[t] !== draft.packs[t - 1]) rounds.append(holding("div", "panel", element("h3", `Pack ${draft.packs[t]}`)));
    const link = Object.assign(element("a", `Pick ${draft.picks[t]}`), { href: addressOf({ seat: s, turn: t }), tabIndex: -1 });
    const names = holding("span", "", cardName(turn.taken));
    if (turn.instead !== null) {
      names.append(element("small", `bot: ${cards[turn.instead].name}`));
      names.lastChild.dataset.card = turn.instead;
    }
    const pick = holding("div", "pick", link, names);
    pick.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      link.click();
    });
    rounds.lastChild.append(pick);
  });
}

function inWords(colors, between = "-") {
  return [...colors].map((color) => COLOR_NAMES[color]).join(between);
}

function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function settling(seat, s) {
  const who = seat.isPerson ? "you" : "it";
  const whose = seat.isPerson ? "your" : "its";
  if (!seat.settled) {
    const rule = `there is no pick from which three in four of ${whose} picks stayed in ${whose} deck's colours`;
    return [`${capitalized(who)} did not settle: ${rule}.`];
  }
  const { turn, stays, strays } = seat.settled;
  const link = element("a", `pack ${draft.packs[turn]}, pick ${draft.picks[turn]}`);
  link.href = addressOf({ seat: s, turn });
  const passed = "passed one up for another colour";
  const strayed = [`never ${passed}`, `${passed} once`, `${passed} twice`][strays] ?? `${passed} ${strays} times`;
  return [
    `The solid line marks where ${who} settled on ${seat.deck.label}, at `,
    link,
    `. From there on, ${who} took ${stays} ${stays === 1 ? "spell" : "spells"} in those colours, and ${strayed}.`,
  ];
}

function personality(seat) {
  if (seat.isPerson) return [element("p", "This is your seat. The scores and colours are what the mean bot made of your picks.")];
  if (!seat.traits.some(([, size]) => size)) return [element("p", "The mean personality.")];
  const row = ([trait, size, isForced]) => {
    const width = Math.min(20 * Math.abs(size), 50);
    const bar = element("i");
    bar.style.left = `${size < 0 ? 50 - width : 50}%`;
    bar.style.width = `${width}%`;
    const figure = `${size <= -0.05 ? "−" : "+"}${Math.abs(size).toFixed(1)}`;
    return [element("span", trait), holding("span", "bar", bar), element("span", isForced ? "forces" : figure)];
  };
  return [holding("div", "traits", ...seat.traits.flatMap(row)), element("p", "In standard deviations from the mean bot.")];
}

// Each of a group's entries is its copies, and a card's place or else a basic land's name.
function cardGroup([heading, entries]) {
  const item = ([copies, card]) =>
    holding("li", "", element("span", copies, "copies"), " ", typeof card === "string" ? card : cardName(card));
  return holding("div", "", element("h3", heading), holding("ul", "", ...entries.map(item)));
}

function deckNote({ label, missing }) {
  const main = label.replace(/[a-z]/g, "");
  const splash = label.slice(main.length).toUpperCase();
  const colors = capitalized(inWords(main)) + (splash && `, with a splash of ${inWords(splash, " and ")}`);
  const thin = `The pool is thin, so lands stand in for ${missing} of the spells.`;
  return [label && `${colors}.`, missing && thin].filter(Boolean).join(" ");
}

// Draw all that depends on a seat's deck.
function showDeck(s) {
  const seat = draft.seats[s];
  const { label, groups } = seat.deck;
  const part = (selector) => stories[s].querySelector(selector);
  const pips = [...label.toUpperCase()].map((color) => element("i", "", `pip ${color}`));
  const link = element("a", label ? `Deck: ${label}` : "Deck");
  link.href = `#deck-${s + 1}`;
  seatButtons[s].lastChild.replaceChildren(...pips, label);
  part(".settled").style.display = seat.settled ? "" : "none";
  part(".settled").setAttribute("transform", `translate(${draft.across[seat.settled?.turn ?? 0]})`);
  part(".settling").replaceChildren(...settling(seat, s));
  part(".deck-heading").replaceChildren(link);
  part(".deck-note").textContent = deckNote(seat.deck);
  part(".deck").replaceChildren(...groups.map(cardGroup));
}

function addSeat(seat, s) {
  const button = holding("button", "panel", element("b", `Seat ${s + 1}`), element("span", seat.name, "faint"), element("span"));
  button.addEventListener("click", () => go({ seat: s }));
  seatButtons.push(button);

  const story = byId("seat").content.firstElementChild.cloneNode(true);
  const [bottom, top] = draft.up;
  const point = (chance, t) => `${draft.across[t]},${bottom + chance * (top - bottom)}`;
  story.querySelectorAll("polyline").forEach((line, k) => line.setAttribute("points", seat.colors[k].map(point).join(" ")));
  story.querySelector("svg").addEventListener("click", showPickAt);
  story.querySelector(".deck-heading").id = `deck-${s + 1}`;
  if (draft.seats.length > 1) story.querySelector(".personality").append(...personality(seat));
  else story.querySelector(".personality").remove();
  stories.push(story);
  listPicks(story, s);
  showDeck(s);
}

function show(change) {
  const last = draft.packs.length - 1;
  Object.assign(view, change);
  view.turn = Math.max(0, Math.min(view.turn, last));
  const seat = draft.seats[view.seat];
  const story = stories[view.seat];
  const turn = seat.turns[view.turn];
  const options = turn.options.map(unpacked);

  seatButtons.forEach((button, s) => button.setAttribute("aria-pressed", s === view.seat));
  stories.forEach((each) => (each.hidden = each !== story));
  byId("label").textContent = draft.labels[view.turn];
  byId("turn").value = view.turn;
  byId("turn").ariaValueText = draft.labels[view.turn];
  byId("back").ariaDisabled = view.turn === 0;
  byId("next").ariaDisabled = view.turn === last;
  redraw(byId("why"), () => byId("why").replaceChildren(...why(seat, turn, options)));
  redraw(byId("pack"), () => showPack(options, turn.taken));
  story.querySelectorAll(".pick").forEach((pick, t) => (pick.ariaCurrent = t === view.turn ? "step" : null));
  story.querySelector(".now").setAttribute("transform", `translate(${draft.across[view.turn]})`);
  story.querySelectorAll(".key b").forEach((figure, k) => (figure.textContent = percent(seat.colors[k][view.turn])));
}

function addressOf({ seat, turn }) {
  return `#seat=${seat + 1}&${draft.addresses[turn]}`;
}

function viewAt(address) {
  const views = draft.seats.flatMap((_, seat) => draft.picks.map((_, turn) => ({ seat, turn })));
  return views.find((each) => addressOf(each) === address);
}

// Add the view to the browser's history. An address with no view in it stands for the first pick.
function remember() {
  const address = addressOf(view);
  if (address !== location.hash) history.pushState(VISITED, "", address);
}

function go(change) {
  show(change);
  remember();
}

function followAddress() {
  const deck = location.hash.match(/^#deck-(\d+)$/);
  const wanted = viewAt(location.hash);
  if (deck && stories[deck[1] - 1]) {
    show({ seat: deck[1] - 1 });
    byId(`deck-${view.seat + 1}`).scrollIntoView();
    return;
  }
  show(wanted ?? { seat: 0, turn: 0 });
  if (wanted && history.state !== VISITED) {
    byId("seats").scrollIntoView();
    history.replaceState(VISITED, "");
  }
}

function followLink(event) {
  const wanted = viewAt(event.target.closest("a")?.getAttribute("href"));
  if (!wanted || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(wanted);
  byId("seats").scrollIntoView();
  byId("next").focus({ preventScroll: true });
}

// A key that is held down adds to the history only when it is let go.
function stepByKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isModified = event.altKey || event.metaKey || event.ctrlKey || event.shiftKey;
  if (!step || isModified || event.target.matches("input, textarea, .scroll")) return;
  event.preventDefault();
  show({ turn: view.turn + step });
  addEventListener("keyup", remember, { once: true });
}

function showPickAt({ currentTarget: chart, clientX }) {
  const x = new DOMPoint(clientX, 0).matrixTransform(chart.getScreenCTM().inverse()).x;
  const gaps = draft.across.map((each) => Math.abs(each - x));
  go({ turn: gaps.indexOf(Math.min(...gaps)) });
}

function showReplay() {
  draft.seats.forEach(addSeat);
  if (seatButtons.length > 1) byId("seats").append(...seatButtons);
  byId("story").append(...stories);
  byId("story").hidden = false;
  byId("turn").max = draft.picks.length - 1;
  byId("back").addEventListener("click", () => go({ turn: view.turn - 1 }));
  byId("next").addEventListener("click", () => go({ turn: view.turn + 1 }));
  byId("turn").addEventListener("input", (event) => show({ turn: Number(event.target.value) }));
  byId("turn").addEventListener("change", remember);
  addEventListener("click", followLink);
  addEventListener("keydown", stepByKey);
  addEventListener("hashchange", followAddress);
  followAddress();
}
