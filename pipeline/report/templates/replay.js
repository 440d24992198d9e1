// Shows one seat's view of one pick.
const REASONS = 3;
const NOTABLE = 5; // hundredths
const byId = (id) => document.getElementById(id);
const seatButtons = [...document.querySelectorAll("#seats button")];
const stories = [...document.querySelectorAll(".seat")];
const view = { seat: 0, turn: 0 };

const signed = (hundredths) => `${hundredths < 0 ? "−" : "+"}${(Math.abs(hundredths) / 100).toFixed(2)}`;
const percent = (chance) => (chance === null ? "barred" : chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`);
const unpacked = ([card, chance, partner, score, ...terms]) => ({ card, chance, partner, score, terms });
const TASTE = draft.terms.indexOf("taste");

function holding(tag, ...children) {
  const parent = element(tag);
  parent.append(...children);
  return parent;
}

function cardName(place) {
  const name = element("span", cards[place].name, `card ${cards[place].color}`);
  name.dataset.card = place;
  return name;
}

function reasons(taken, rival, sign) {
  return draft.terms
    .map((term, i) => [term, taken.terms[i] - rival.terms[i]])
    .filter(([, lead]) => sign * lead >= NOTABLE)
    .sort(([, a], [, b]) => sign * (b - a))
    .slice(0, REASONS)
    .map(([term, lead]) => `${term}${term === "synergy" ? partnerOf(taken, rival, sign) : ""} ${signed(lead)}`)
    .join(", ");
}

// Names the pool card behind a lead in synergy, on whichever side has most of it.
function partnerOf(taken, rival, sign) {
  const i = draft.terms.indexOf("synergy");
  const side = sign * (taken.terms[i] + rival.terms[i]) > 0 ? taken : rival;
  if (side.partner === null) return "";
  const kind = side.partner === side.card ? "is a duplicate" : `${side.terms[i] > 0 ? "goes with" : "clashes with"} ${cards[side.partner].name}`;
  return ` (${cards[side.card].name} ${kind})`;
}

function luckOrTaste(options, taken) {
  const plain = (option) => (option.chance === null ? -Infinity : option.score - option.terms[TASTE]);
  const best = options.reduce((a, b) => (plain(b) > plain(a) ? b : a));
  if (options[0].card !== taken.card) return [" That was luck: its best card was ", cardName(options[0].card), "."];
  return best.card === taken.card ? [] : [" Its own taste decided: without that, it prefers ", cardName(best.card), "."];
}

function why(seat, turn, options, taken) {
  const rival = options.find((option) => option.card !== turn.taken);
  const words = [seat.isPerson ? "You took " : "It took ", cardName(turn.taken)];
  if (rival) {
    const [pros, cons] = [reasons(taken, rival, 1), reasons(taken, rival, -1)];
    words.push(` (${percent(taken.chance)}) over `, cardName(rival.card), ` (${percent(rival.chance)}).`);
    if (!seat.isPerson) words.push(...luckOrTaste(options, taken));
    words.push(pros && ` For it: ${pros}.`, cons && ` Against it: ${cons}.`);
  } else {
    words.push(taken ? ", the only choice." : ". The log does not show this pack.");
  }
  const plans = turn.plans.filter(([, chance]) => chance > 0).map(([name, chance]) => `${name} ${percent(chance)}`);
  const whose = seat.isPerson ? " These figures are the bot's view of your seat." : "";
  return [holding("p", ...words), element("p", `Heading for ${plans.join(", ")}.${whose}`, "faint")];
}

function showPack(options, taken) {
  const used = [...draft.terms.keys()].filter((i) => options.some((option) => option.terms[i]));
  const titles = ["Card", "Chance", "Score", ...used.map((i) => draft.terms[i])];
  const term = (size) => element("td", size ? signed(size) : "", Math.abs(size) < 4 * NOTABLE ? "faint" : size > 0 ? "for" : "against");
  const row = (option) => {
    const name = Object.assign(cardName(option.card), { tabIndex: 0 });
    const copies = options.filter((other) => other.card === option.card).length;
    const figures = [element("td", percent(option.chance && option.chance / copies)), element("td", signed(option.score))];
    if (option.partner !== null) name.dataset.note = `Its synergy is most due to ${cards[option.partner].name}.`;
    const cells = [holding("td", name), ...figures, ...used.map((i) => term(option.terms[i]))];
    return Object.assign(holding("tr", ...cells), { className: option === taken ? "taken" : "" });
  };
  byId("pack").hidden = !options.length;
  byId("pack").tHead.replaceChildren(holding("tr", ...titles.map((title) => element("th", title))));
  const names = () => [...byId("pack").querySelectorAll(".card")];
  const focused = names().indexOf(document.activeElement);
  byId("pack").tBodies[0].replaceChildren(...options.map(row));
  if (focused >= 0) (names()[focused] ?? names().at(-1) ?? byId("next")).focus({ preventScroll: true });
}

function jumpTo(turn) {
  show({ turn });
  (byId("seats") ?? byId("replay")).scrollIntoView();
}

function listPicks(story, seat) {
  const rounds = story.querySelector(".picks");
  seat.turns.forEach((turn, t) => {
    if (draft.packs[t] !== draft.packs[t - 1]) {
      rounds.append(Object.assign(holding("div", element("h3", `Pack ${draft.packs[t]}`)), { className: "panel" }));
    }
    const button = holding("button", element("span", draft.picks[t], "copies"), cardName(turn.taken));
    button.addEventListener("click", () => jumpTo(t));
    rounds.lastChild.append(button);
  });
}

function show(change) {
  const last = draft.packs.length - 1;
  Object.assign(view, change);
  view.turn = Math.max(0, Math.min(view.turn, last));
  const [seat, story] = [draft.seats[view.seat], stories[view.seat]];
  const turn = seat.turns[view.turn];
  const options = turn.options.map(unpacked);
  const taken = options.find((option) => option.card === turn.taken);

  seatButtons.forEach((button, s) => button.setAttribute("aria-pressed", s === view.seat));
  stories.forEach((each) => (each.hidden = each !== story));
  byId("label").textContent = `Pack ${draft.packs[view.turn]}, pick ${draft.picks[view.turn]}`;
  byId("turn").value = view.turn;
  byId("back").ariaDisabled = view.turn === 0;
  byId("next").ariaDisabled = view.turn === last;
  byId("why").replaceChildren(...why(seat, turn, options, taken));
  showPack(options, taken);
  story.querySelectorAll(".picks button").forEach((button, t) => (button.ariaCurrent = t === view.turn ? "step" : null));
  story.querySelector(".now").setAttribute("transform", `translate(${draft.across[view.turn]})`);
  story.querySelectorAll("output").forEach((output, k) => (output.value = percent(seat.colors[k][view.turn])));
  if (Object.keys(change).length) history.replaceState(null, "", `#${addressOf(view)}`);
}

// A pick of two cards is two turns, and `card` tells the second from the first.
function addressOf({ seat, turn }) {
  const [pack, pick] = [draft.packs[turn], draft.picks[turn]];
  const card = 1 + turn - draft.picks.findIndex((each, t) => each === pick && draft.packs[t] === pack);
  return `seat=${seat + 1}&pack=${pack}&pick=${pick}${card > 1 ? `&card=${card}` : ""}`;
}

function followAddress() {
  const views = draft.seats.flatMap((_, seat) => draft.picks.map((_, turn) => ({ seat, turn })));
  show(views.find((each) => `#${addressOf(each)}` === location.hash) ?? {});
}

function showPickAt({ currentTarget: chart, clientX }) {
  const x = new DOMPoint(clientX, 0).matrixTransform(chart.getScreenCTM().inverse()).x;
  const gaps = draft.across.map((each) => Math.abs(each - x));
  show({ turn: gaps.indexOf(Math.min(...gaps)) });
}

stories.forEach((story, s) => listPicks(story, draft.seats[s]));
seatButtons.forEach((button, seat) => button.addEventListener("click", () => show({ seat })));
byId("back").addEventListener("click", () => show({ turn: view.turn - 1 }));
byId("next").addEventListener("click", () => show({ turn: view.turn + 1 }));
byId("turn").addEventListener("input", (event) => show({ turn: Number(event.target.value) }));
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== byId("turn") && !event.altKey && !event.metaKey) show({ turn: view.turn + step });
});
stories.forEach((story) => story.querySelector("svg").addEventListener("click", showPickAt));
addEventListener("hashchange", followAddress);
followAddress();
