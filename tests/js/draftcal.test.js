// The module's interface. tests/unit/test_javascript_bot.py holds its numbers to Python's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Boosters, Bot, DraftcalError, Pod } from "../../pipeline/js/draftcal.js";
import { boosters, NAMES, ratings } from "./invented.js";

const bot = Bot.load(ratings());
const packs = Boosters.load(boosters()).open({ seed: 1 });
const PACK = NAMES.slice(10, 16);
const sum = (values) => values.reduce((a, b) => a + b);
const mean = (values) => sum(values) / values.length;
const seeds = (count) => [...Array(count).keys()];

function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

function finished(pod) {
  while (!pod.is_over) pod.step();
  return pod;
}

test("score gives a card, a score and a chance, in the pack's order", () => {
  const scored = bot.score(["Card 20", "Card 60", "Card 20"]);
  const cards = scored.map(({ card }) => card);
  assert.deepEqual(Object.keys(scored[0]), ["card", "score", "chance"]);
  assert.deepEqual(cards, ["Card 20", "Card 60", "Card 20"]);
  assertNear(sum(scored.map(({ chance }) => chance)), 1, 1e-12);
});

test("explain gives the same scores, and terms that add up to them", () => {
  const drafter = { pool: ["Card 30", "Card 35"], seen: [PACK], personality: 3 };
  const scored = bot.score(PACK, drafter);
  for (const [i, { score, terms }] of bot.explain(PACK, drafter).entries()) {
    assert.equal(score, scored[i].score);
    assertNear(sum(Object.values(terms)), score, 1e-9);
  }
});

test("a pack that was seen may be given with or without the card taken", () => {
  const without = bot.score(PACK, { pool: ["Card 30"], seen: [["Card 31"]] });
  assert.deepEqual(without, bot.score(PACK, { pool: ["Card 30"], seen: [["Card 31", "Card 30"]] }));
});

for (const [spelling, name] of [
  ["lim-duls vault", "Lim-Dûl's Vault"],
  ["Cellar", "Attic // Cellar"],
  ["Attic /// Cellar", "Attic // Cellar"],
  ["Card 4 // Its Back", "Card 4"],
  ["A-Card 9", "Card 9"],
  ["0000-9", "Card 9"],
  ["__proto__", "__proto__"],
]) {
  test(`${spelling} is ${name}, and a seat gives it back as it was spelled`, () => {
    assert.equal(bot.score([spelling])[0].card, name);
    assert.equal(bot.seat().pick([spelling]), spelling);
  });
}

test("a seat remembers its packs and picks, and leaves the caller's pack alone", () => {
  const seat = bot.seat({ seed: 7 });
  const card = seat.pick(Object.freeze([...PACK]));
  assert.deepEqual(seat.pool, [card]);
  assert.deepEqual(seat.seen, [PACK]);
});

test("a seat that is made again from its seed and its picks goes on as it would have", () => {
  for (const { seed, pool, seen } of finished(new Pod(bot, packs, { seed: 2 })).seats) {
    const again = bot.seat({ seed, pool: pool.slice(0, 7), seen: seen.slice(0, 7) });
    for (const pack of seen.slice(7)) again.pick(pack);
    assert.deepEqual(again.pool, pool);
  }
});

test("seats with neighbouring seeds pick by the chances", () => {
  const picks = seeds(4000).map((seed) => bot.seat({ seed, personality: {} }).pick(PACK));
  for (const { card, chance } of bot.score(PACK))
    assertNear(mean(picks.map((pick) => Number(pick === card))), chance, 0.025);
});

test("drawn personalities have the population's spread and correlation, and no long tails", () => {
  const drawn = seeds(3000).map((seed) => bot.seat({ seed }).personality);
  assertNear(mean(drawn.map((each) => each.fixing)), 0, 0.06);
  assertNear(mean(drawn.map((each) => each.fixing ** 2)), 0.98, 0.08);
  assertNear(mean(drawn.map((each) => each.fixing * each.curve)), 0.5, 0.07);
  assert.equal(Math.max(...drawn.map((each) => each.fixing)), 2.5);
});

test("no seat takes filler over an early bomb", () => {
  const picks = seeds(200).map((seed) => bot.seat({ seed }).pick(["<script>", "Card 79"]));
  assert.deepEqual(new Set(picks), new Set(["Card 79"]));
});

test("a bot does not change with the file that it was read from", () => {
  const file = ratings();
  const loaded = Bot.load(file);
  file.weights.worth.fill(9);
  file.bots.skilled.rating.fill(9);
  assert.deepEqual(loaded.score(PACK, { pool: PACK }), bot.score(PACK, { pool: PACK }));
});

test("a seed names the packs, and a cube opens no card twice", () => {
  const set = Boosters.load(boosters());
  const dealt = Boosters.load(boosters({ isCube: true })).open({ seed: 1 });
  assert.deepEqual(set.open({ seed: 1 }), packs);
  assert.notDeepEqual(set.open({ seed: 2 }), packs);
  assert.equal(new Set(dealt.flat(2)).size, 3 * 4 * 6);
});

test("packs go left, then right, then left", () => {
  const { seats } = finished(new Pod(bot, packs, { seed: 1 }));
  for (const [round, passer] of [3, 1, 3].entries()) {
    const passed = packs[round][passer].filter((card) => card !== seats[passer].pool[6 * round]);
    assert.deepEqual(seats[0].seen[6 * round + 1], passed);
  }
});

test("in Pick-Two a seat takes two cards from each pack, and the cards left are thrown away", () => {
  const pickTwo = Bot.load(ratings(), { shape: { cards_per_pick: 2, cards_left: 2 } });
  const [{ pool, seen }] = finished(new Pod(pickTwo, packs, { seed: 1 })).seats;
  const left = seen[0].filter((card) => card !== pool[0]);
  assert.deepEqual(seen[1], left);
  assert.equal(pool.length, 12);
});

test("a person's wrong card leaves the pod as it was", () => {
  const pod = new Pod(bot, packs, { people: 1 });
  assert.throws(() => pod.step("Nothing"), /seat 0 has no "Nothing"/);
  pod.step(pod.pack(0)[2]);
  assert.deepEqual(pod.seats[0].pool, [packs[0][0][2]]);
  assert.equal(pod.seats[1].pool.length, 1);
});

function loadEdited(edit) {
  const file = ratings();
  edit(file);
  return Bot.load(file);
}

const REFUSALS = [
  [() => Bot.load(JSON.stringify(ratings())), /parsed contents of a ratings.json.*JSON.parse/],
  [() => Bot.load(Promise.resolve(ratings())), /not awaited/],
  [() => Bot.load(ratings(), { pod: "field" }), /TEST has no ratings for the field pod/],
  [() => Bot.load(ratings(), { difficulty: "Hard" }), /difficulty must be "easy" or "normal" or "hard", not "Hard"/],
  [() => Bot.load(ratings(), { dificulty: "hard" }), /no option "dificulty"/],
  [() => Bot.load(ratings(), { shape: { pack_size: 0 } }), /shape.pack_size must be a whole number/],
  [() => loadEdited((file) => (file.format_version = 2)), /format version 2.*Upgrade/],
  [() => loadEdited((file) => file.bots.skilled.rating.pop()), /bots.skilled.rating must be an array of 80/],
  [() => loadEdited((file) => (file.weights.hedge = [null])), /weights.hedge must be a finite number/],
  [() => loadEdited((file) => (file.cards[3].reach[0] = 8)), /cards.3.reach/],
  [() => loadEdited((file) => (file.shape.rounds = 30000)), /shape must be a draft of at most/],
  [() => loadEdited((file) => file.strategies.shift()), /first ten strategies/],
  [() => loadEdited((file) => file.population.correlation.forEach((row) => row.fill(1))), /positive definite/],
  [() => loadEdited((file) => (file.weights.commit = [1000])).score(PACK, { pool: PACK }), /not finite/],
  [() => bot.score([]), /The pack is empty/],
  [() => bot.score("Card 9"), /pack must be an array/],
  [() => bot.score(Array(2)), /by its name/],
  [() => bot.score([{ name: "Card 9" }]), /by its name/],
  [() => bot.score(["Lim-Dul's Valt"]), /no card named "Lim-Dul's Valt". Did you mean "Lim-Dûl's Vault"/],
  [() => bot.score(["Its Back"]), /no card named "Its Back"/],
  [() => bot.score(["constructor"]), /no card named "constructor"/],
  [() => bot.score(PACK, PACK), /Options must be an object with any of pool, seen, personality/],
  [() => bot.score(PACK, { seen: [PACK] }), /1 packs were seen, but the pool has 0 cards/],
  [() => bot.score(PACK, { pool: ["Card 9"], seen: ["Card 9"] }), /Each pack seen must be an array/],
  [() => bot.seat({ seed: 1.5 }), /seed must be a whole number/],
  [() => bot.seat({ personality: { luck: 1 } }), /no option "luck"/],
  [() => bot.seat({ personality: { forces: "red" } }), /forces must be letters of WUBRG/],
  [() => Boosters.load({ ...boosters(), cards: NAMES.slice(9) }), /packs must be indexes of cards/],
  [() => Boosters.load(boosters({ isCube: true })).open({ seats: 8 }), /cube has 80 cards, and 8 seats need 144/],
  [() => new Pod(bot, packs.slice(1)), /packs must be an array of 3/],
  [() => new Pod(bot, packs, { people: 1 }).step(), /a card for each person/],
  [() => finished(new Pod(bot, packs)).step(), /The draft is over/],
];

for (const [call, message] of REFUSALS) {
  test(`refuses: ${message.source}`, () => {
    assert.throws(call, DraftcalError);
    assert.throws(call, message);
  });
}

test("the module imports nothing, can be put in a page, and is under 15 kB gzipped", () => {
  const source = readFileSync(new URL("../../pipeline/js/draftcal.js", import.meta.url), "utf8");
  assert.doesNotMatch(source, /\bimport\b|<\/script|<!--/i);
  assert.ok(gzipSync(source).length < 15_000);
});
