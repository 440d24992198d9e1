// Ties the differences to the replay below them.
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => jumpTo(Number(button.dataset.step)));
}
document.querySelectorAll(".picks button").forEach((button, t) => {
  if (differing.has(t)) button.append(element("small", `bot: ${cards[draft.seats[0].turns[t].options[0][0]].name}`));
});
