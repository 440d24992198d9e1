// Card text on hover, focus or tap, for anything with data-card. Text is only ever set as text.
const cards = JSON.parse(document.getElementById("facts").textContent).map(
  ([name, cost, type, text, stats, rarity, color]) => ({ name, cost, type, text, stats, rarity, color }),
);
const tip = document.getElementById("tip");

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showTip(target) {
  const anchor = target.closest?.("[data-card]");
  tip.hidden = !anchor;
  if (!anchor) return;
  const card = cards[anchor.dataset.card];
  tip.replaceChildren(
    element("b", `${card.name}  ${card.cost}`),
    element("span", [card.type || "No card file describes it", card.stats, card.rarity].filter(Boolean).join(" · ")),
    element("span", card.text),
    element("b", anchor.dataset.note ?? ""),
  );
  const box = anchor.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 12 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(box.left + 16, innerWidth - tip.offsetWidth - 16))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 6 : Math.max(8, box.top - tip.offsetHeight - 6)}px`;
}

for (const kind of ["mouseover", "focusin", "click"]) addEventListener(kind, (event) => showTip(event.target));
addEventListener("scroll", () => showTip(document.querySelector("[data-card]:hover, [data-card]:focus") ?? document), true);
addEventListener("keydown", (event) => event.key === "Escape" && showTip(document));
