// The list of sections, charts that answer to taps and keys, and tables that sort and filter.
const RARITIES = {{ rarities | tojson }};

for (const section of document.querySelectorAll("section")) {
  document.querySelector("nav").append(Object.assign(element("a", section.dataset.title), { href: `#${section.id}` }));
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  if (cell.cellIndex === 0) return text;
  if (["–", "?", "only"].includes(text)) return null;
  if (RARITIES.includes(text)) return RARITIES.indexOf(text);
  const value = parseFloat(text.replace("−", "-").replaceAll(",", "")); // an error, which comes after it, is not read
  return Number.isNaN(value) ? text : value;
}

// With no column, the rows go back to the order that they came in.
function sortRows(table, column, isDescending) {
  const keyed = [...table.tBodies[0].rows].map((row) => [column === null ? 0 : sortKey(row.cells[column]), row]);
  keyed.sort(([a, first], [b, second]) => {
    if (a === b) return first.dataset.place - second.dataset.place;
    if (a === null || b === null) return a === null ? 1 : -1; // missing figures stay last
    return (isDescending ? -1 : 1) * (typeof a === "number" && typeof b === "number" ? a - b : `${a}`.localeCompare(b));
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  for (const heading of table.tHead.rows[0].cells) {
    heading.ariaSort = heading.cellIndex === column ? (isDescending ? "descending" : "ascending") : null;
  }
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

function matchesFilters(row, { words, color, rarity, pair }) {
  if (row.dataset.pair !== pair) return false;
  const card = cards[row.querySelector("[data-card]").dataset.card];
  if (color && color !== (card.color.length > 1 ? "M" : card.color)) return false;
  if (rarity && rarity !== card.rarity) return false;
  const text = folded(`${card.name} ${card.type} ${card.text}`);
  return folded(words).split(/\s+/).every((word) => text.includes(word));
}

// A table sorted by a pair leaves out the cards that the pair cannot cast.
function filterRows(table, view, column) {
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) row.hidden = !matchesFilters(row, view) || row.cells[column].matches(".off");
  const shownRows = rows.filter((row) => !row.hidden);
  const listed = rows.filter((row) => row.dataset.pair === view.pair);
  return `${shownRows.length} of ${listed.length} cards`;
}

// A table's order and filters are kept in the page's address, so that they can be linked to and Back undoes them.
function setUpTable(form) {
  const table = document.getElementById(form.dataset.table);
  const section = form.closest("section");
  const headings = [...table.tHead.rows[0].cells];
  const controls = [...form.querySelectorAll("[name]")];
  const defaults = Object.fromEntries(new FormData(form));
  let drawn;

  function viewInAddress() {
    const stored = (name) => new URLSearchParams(location.search).get(`${table.id}.${name}`);
    const view = { sort: headings[Math.abs(stored("sort")) - 1] ? Number(stored("sort")) : 0 };
    for (const control of controls) {
      const value = stored(control.name);
      const isValid = control.options ? [...control.options].some((option) => option.value === value) : value !== null;
      view[control.name] = isValid ? value : defaults[control.name];
    }
    return view;
  }

  function draw() {
    const view = viewInAddress();
    if (JSON.stringify(view) === drawn) return;
    drawn = JSON.stringify(view);
    for (const control of controls) control.value = view[control.name];
    for (const note of section.querySelectorAll("p[data-pair]")) note.hidden = note.dataset.pair !== view.pair;
    const column = view.sort ? Math.abs(view.sort) - 1 : null;
    sortRows(table, column, view.sort < 0);
    form.querySelector("output").value = filterRows(table, view, column ?? 0);
    table.parentNode.scrollTop = 0;
  }

  function change(name, value) {
    const address = new URL(location);
    const key = `${table.id}.${name}`;
    const isStillTyping = name === "words" && history.state === key;
    if (value) address.searchParams.set(key, value);
    else address.searchParams.delete(key);
    address.hash = section.id;
    if (isStillTyping) history.replaceState(key, "", address);
    else history.pushState(key, "", address);
    draw();
  }

  [...table.tBodies[0].rows].forEach((row, place) => (row.dataset.place = place));
  form.addEventListener("input", ({ target }) => change(target.name, target.value));
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const heading of headings) {
    const isLowBest = /^(Card|Rests on)$|APN|ALSA/.test(heading.textContent);
    heading.replaceChildren(element("button", heading.textContent));
    heading.addEventListener("click", () => {
      const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : !isLowBest;
      change("sort", (isDescending ? -1 : 1) * (heading.cellIndex + 1));
    });
  }
  addEventListener("popstate", draw);
  draw();
}

function setUpChart(chart) {
  const dots = [...chart.querySelectorAll("[data-note]")].sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value);
  chart.tabIndex = 0;
  chart.addEventListener("click", (event) => {
    const distance = (box) => Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    const distances = dots.map((dot) => distance(dot.getBoundingClientRect()));
    showTip(dots[distances.indexOf(Math.min(...distances))]);
    event.stopPropagation();
  });
  chart.addEventListener("keydown", (event) => {
    const now = dots.indexOf(shown);
    const next = { ArrowRight: now + 1, ArrowLeft: now - 1, Home: 0, End: dots.length - 1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    showTip(dots[Math.max(0, Math.min(next, dots.length - 1))]);
    event.preventDefault();
  });
}

document.querySelectorAll(".filters").forEach(setUpTable);
document.querySelectorAll("svg").forEach(setUpChart);
