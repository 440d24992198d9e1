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
const closeButton = element("button", "Close", "button");
let shown;
let imageTimer;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Each card is asked for once, and only after the reader has stayed on it. Its image is shown whole.
function addImage(card) {
  const image = images.get(card);
  if (image?.naturalWidth) closeButton.after(image);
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
  tip.replaceChildren(closeButton, element("b", anchor.dataset.note ?? ""));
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
  const width = tip.offsetWidth;
  const height = tip.offsetHeight;
  const fitsBeside = box.right + width + 16 < innerWidth;
  const top = fitsBeside ? box.top : box.bottom + height + 12 < innerHeight ? box.bottom + 6 : box.top - height - 6;
  tip.style.left = `${fitsBeside ? box.right + 8 : Math.max(8, Math.min(box.left - width - 8, innerWidth - width - 8))}px`;
  tip.style.top = `${Math.max(8, Math.min(top, innerHeight - height - 8))}px`;
}

function pointAt({ target }) {
  if (!tip.contains(target)) showTip(target.closest?.(ANCHORS));
}

function notePointer(event) {
  tip.classList.toggle("tapped", event.pointerType !== "mouse");
}

// After a scroll, the tip stays only with a card that is in view, and under the mouse or reached by the keyboard.
function followScroll({ target }) {
  if (!shown || target === tip) return;
  const box = shown.getBoundingClientRect();
  const isInView = box.bottom > 0 && box.top < innerHeight;
  const isHeld = shown.matches(tip.classList.contains("tapped") ? ":focus-visible" : ":focus-visible, :hover");
  showTip(isInView && isHeld ? shown : null);
}

// Scroll a tip that is taller than the window, and tell whether it moved.
function scrollTip(key) {
  const step = { ArrowUp: -40, ArrowDown: 40 }[key];
  if (!step || tip.hidden) return false;
  const before = tip.scrollTop;
  tip.scrollBy(0, step);
  return tip.scrollTop !== before;
}

// An element with data-one-stop is one stop for the Tab key, and the arrow keys move among these within it.
const ITEMS = `th button, ${ANCHORS}`;

function visibleItems(group) {
  return [...group.querySelectorAll(ITEMS)].filter((item) => !item.closest("[data-one-stop] [hidden]"));
}

function setStop(group, wanted) {
  const visible = visibleItems(group);
  const stop = visible.includes(wanted) ? wanted : visible[0];
  for (const item of group.querySelectorAll(ITEMS)) item.tabIndex = item === stop ? 0 : -1;
}

function setStops() {
  for (const group of document.querySelectorAll("[data-one-stop]")) setStop(group, document.activeElement);
}

// In a table, up and down go from row to row. Left and right move along its headings, and scroll its body.
function itemAfterKey(group, item, key) {
  const items = visibleItems(group);
  const later = items.slice(items.indexOf(item) + 1);
  const earlier = items.slice(0, items.indexOf(item)).reverse();
  const row = item.closest("tr");
  const isInOtherRow = (other) => !row?.contains(other);
  const isInSameRow = (other) => row?.contains(other);
  return {
    ArrowDown: later.find(isInOtherRow),
    ArrowUp: earlier.find(isInOtherRow),
    ArrowRight: later.find(isInSameRow),
    ArrowLeft: earlier.find(isInSameRow),
    Home: items[0],
    End: items.at(-1),
  }[key];
}

function pressKey(event) {
  if (event.altKey || event.metaKey || event.ctrlKey) return;
  if (event.key === "Escape") showTip(null);
  if (scrollTip(event.key)) {
    event.preventDefault();
    return;
  }
  const group = event.target.closest("[data-one-stop]");
  const next = group && event.target.matches(ITEMS) && itemAfterKey(group, event.target, event.key);
  if (next) {
    next.focus();
    event.preventDefault();
  }
}

addEventListener("pointerdown", notePointer, true);
addEventListener("pointerover", (event) => {
  if (event.pointerType !== "mouse" || tip.contains(event.target)) return;
  notePointer(event);
  pointAt(event);
});
addEventListener("click", pointAt);
addEventListener("focusin", (event) => {
  // A tap opens the tip only at its click, which would otherwise land on the tip.
  if (!tip.classList.contains("tapped") || event.target.matches(":focus-visible")) pointAt(event);
  const group = event.target.closest?.("[data-one-stop]");
  if (group && event.target.matches(ITEMS)) setStop(group, event.target);
});
addEventListener("scroll", followScroll, true);
addEventListener("keydown", pressKey);
closeButton.addEventListener("click", () => showTip(null));
// The stops are set again whenever a page's own script draws or hides something.
new MutationObserver((changes) => {
  if (changes.some((change) => !tip.contains(change.target))) setStops();
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
setStops();
