// The list of sections, and tables that sort and filter.
const RARITIES = {{ rarities | tojson }};

for (const section of document.querySelectorAll("section")) {
  document.querySelector("nav").append(Object.assign(element("a", section.dataset.title), { href: `#${section.id}` }));
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  if (cell.cellIndex === 0) return text;
  if (text === "–" || cell.classList.contains("off")) return null;
  if (RARITIES.includes(text)) return RARITIES.indexOf(text);
  const value = parseFloat(text.replace("−", "-").replaceAll(",", "")); // an interval sorts by its lower end
  return Number.isNaN(value) ? text : value;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isValue = heading.cellIndex === 1 || (heading.cellIndex > 0 && body.parentNode.id === "heat");
  const order = heading.getAttribute("aria-sort");
  const sign = (order ? order === "ascending" : isValue) ? -1 : 1;
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // missing and grey figures stay last
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : `${a}`.localeCompare(b));
  });
  body.append(...keyed.map(([, row]) => row));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

function filter(form, table) {
  const { words, color, rarity } = Object.fromEntries(new FormData(form));
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const card = cards[row.querySelector("[data-card]").dataset.card];
    const text = folded(`${card.name} ${card.type} ${card.text}`);
    const hasWords = folded(words).split(/\s+/).every((word) => text.includes(word));
    row.hidden = !(hasWords && ["", card.color.length > 1 ? "M" : card.color].includes(color) && ["", card.rarity].includes(rarity));
  }
  form.querySelector("output").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} cards`;
}

for (const form of document.querySelectorAll(".filters")) {
  const table = document.getElementById(form.dataset.table);
  form.addEventListener("input", () => filter(form, table));
  form.addEventListener("submit", (event) => event.preventDefault());
  filter(form, table);
  const headings = table.tHead.rows[0].cells;
  for (const heading of headings) {
    heading.replaceChildren(element("button", heading.textContent));
    heading.addEventListener("click", () => sortBy(heading));
  }
  headings[1].setAttribute("aria-sort", "descending");
}
