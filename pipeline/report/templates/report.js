// The list of sections, charts that answer to taps and keys, and tables that sort and filter.
const RARITIES = {{ rarities | tojson }};

for (const section of document.querySelectorAll("section")) {
  document.querySelector("nav").append(Object.assign(element("a", section.dataset.title), { href: `#${section.id}` }));
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  if (cell.cellIndex === 0) return text;
  if (text === "–") return null;
  if (text === "only") return -Infinity; // a card with no other pair has no gain
  if (RARITIES.includes(text)) return RARITIES.indexOf(text);
  const value = parseFloat(text.replace("−", "-").replaceAll(",", "")); // an interval sorts by its lower end
  return Number.isNaN(value) ? text : value;
}

function sortRows(table, column, isDescending) {
  const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column]), row]);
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

function filterRows(table, { words, color, rarity }) {
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const card = cards[row.querySelector("[data-card]").dataset.card];
    const text = folded(`${card.name} ${card.type} ${card.text}`);
    const hasWords = folded(words).split(/\s+/).every((word) => text.includes(word));
    row.hidden = !(hasWords && ["", card.color.length > 1 ? "M" : card.color].includes(color) && ["", card.rarity].includes(rarity));
  }
  const left = rows.filter((row) => !row.hidden);
  left.forEach((row, place) => (row.cells[0].dataset.rank = place + 1));
  return `${left.length} of ${rows.length} cards`;
}

// A table's order and filters are kept in the page's address, so that they survive Back and can be linked to.
function setUpTable(form) {
  const table = document.getElementById(form.dataset.table);
  const headings = [...table.tHead.rows[0].cells];
  const stored = (name) => new URLSearchParams(location.search).get(`${table.id}.${name}`) ?? "";
  const controls = [...form.querySelectorAll("[name]")];
  const view = Object.fromEntries(["sort", ...controls.map((control) => control.name)].map((name) => [name, stored(name)]));

  function draw() {
    const column = headings[Math.abs(view.sort) - 1] ? Math.abs(view.sort) - 1 : null;
    for (const cell of table.querySelectorAll("[data-score]")) {
      cell.dataset.gain ??= cell.textContent.trim();
      cell.textContent = view.figure ? cell.dataset.score : cell.dataset.gain;
    }
    sortRows(table, column ?? 1, column === null || view.sort < 0);
    form.querySelector("output").value = filterRows(table, view);
    table.parentNode.scrollTop = 0;
  }

  function change(changes) {
    const address = new URL(location);
    for (const [name, value] of Object.entries(Object.assign(view, changes))) {
      if (value) address.searchParams.set(`${table.id}.${name}`, value);
      else address.searchParams.delete(`${table.id}.${name}`);
    }
    history.replaceState(null, "", address);
    draw();
  }

  [...table.tBodies[0].rows].forEach((row, place) => (row.dataset.place = place));
  for (const control of controls) {
    control.value = view[control.name];
    view[control.name] = control.value; // a list ignores a value that it lacks
  }
  form.addEventListener("input", () => change(Object.fromEntries(new FormData(form))));
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const heading of headings) {
    const isLowBest = /^(Card|.*APN|ALSA|±|Rests on)$/.test(heading.textContent);
    heading.replaceChildren(element("button", heading.textContent));
    heading.addEventListener("click", () => {
      const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : !isLowBest;
      change({ sort: (isDescending ? -1 : 1) * (heading.cellIndex + 1) });
    });
  }
  addEventListener("popstate", () => change({}));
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
