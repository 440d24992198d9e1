// A card's text, or a chart's figure, on hover, focus or tap: for anything with data-card or data-note.
// Text is only ever set as text.
const cards = JSON.parse(document.getElementById("facts").textContent).map(
  ([name, cost, type, text, stats, rarity, color, ...figures]) => ({ name, cost, type, text, stats, rarity, color, figures }),
);
const ANCHORS = "[data-card], [data-note]";
const IMAGE_WAIT = 550; // ms. Scryfall allows two requests a second.
const tip = document.getElementById("tip");
const showsImages = document.querySelector("#images input");
const images = new Map();
let shown, imageTimer;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Each card is asked for once, and only after the reader has stayed on it. Its image is shown whole.
function addImage(card) {
  const image = images.get(card);
  if (image?.naturalWidth) tip.prepend(image);
  if (image) return;
  imageTimer = setTimeout(() => {
    const src = `https://api.scryfall.com/cards/named?format=image&version=normal&exact=${encodeURIComponent(card.name)}`;
    images.set(card, Object.assign(new Image(), { alt: card.name, onload: () => showTip(shown), src }));
  }, IMAGE_WAIT);
}

function showTip(anchor) {
  clearTimeout(imageTimer);
  shown?.classList.remove("shown");
  shown = anchor;
  tip.hidden = !anchor;
  if (!anchor) return;
  anchor.classList.add("shown");
  const card = cards[anchor.dataset.card];
  tip.replaceChildren(element("b", anchor.dataset.note ?? ""));
  if (card) {
    tip.append(
      element("b", `${card.name}  ${card.cost}`),
      element("span", [card.type || "No card file describes it", card.stats, card.rarity].filter(Boolean).join(" · "), "faint"),
      element("span", card.text),
      ...card.figures.map((line) => element("small", line)),
    );
    if (showsImages.checked) addImage(card);
  }
  const box = anchor.getBoundingClientRect();
  const [width, height] = [tip.offsetWidth, tip.offsetHeight];
  const fitsBeside = box.right + width + 16 < innerWidth;
  const top = fitsBeside ? box.top : box.bottom + height + 12 < innerHeight ? box.bottom + 6 : box.top - height - 6;
  tip.style.left = `${fitsBeside ? box.right + 8 : Math.max(8, Math.min(box.left - width - 8, innerWidth - width - 8))}px`;
  tip.style.top = `${Math.max(8, Math.min(top, innerHeight - height - 8))}px`;
}

function pointAt({ target }) {
  if (!tip.contains(target)) showTip(target.closest?.(ANCHORS));
}

for (const kind of ["mouseover", "focusin", "click"]) addEventListener(kind, pointAt);
addEventListener("scroll", ({ target }) => target === tip || showTip(shown?.matches(":hover, :focus") ? shown : null), true);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") showTip(null);
  const step = { ArrowUp: -40, ArrowDown: 40 }[event.key];
  if (step && !tip.hidden && tip.scrollHeight > tip.clientHeight) {
    tip.scrollBy(0, step);
    event.preventDefault();
  }
});
