// Answers tests/javascript.py: a request as JSON on standard input, and the answer on standard output.
import { readFileSync } from "node:fs";

import { Boosters, Bot, Pod } from "../../pipeline/js/draftcal.js";

const request = JSON.parse(readFileSync(0, "utf8"));
const parsed = (path) => JSON.parse(readFileSync(path, "utf8"));
const bot = Bot.load(parsed(request.ratings), request.options);
const names = bot.ratings.map(({ card }) => card);
const places = new Map(names.map((name, place) => [name, place]));

// What a seat makes of each pack of a draft. A pack that is not known gets null.
function follow({ packs, picks, personality }) {
  const seat = bot.seat({ personality });
  return picks.map((pick, turn) => {
    const pack = packs[turn].map((place) => names[place]);
    const view = pack.length ? { cards: seat[request.method](pack), strategies: seat.strategies(pack) } : null;
    seat.take(names[pick], pack);
    return view;
  });
}

// Each seat's picks, in pods of seeded seats.
function simulate() {
  const boosters = Boosters.load(parsed(request.boosters));
  return Array.from({ length: request.pods }, (_, seed) => {
    const pod = new Pod(bot, boosters.open({ seed }), { seed });
    while (!pod.is_over) pod.step();
    return pod.seats.map((seat) => seat.pool.map((name) => places.get(name)));
  });
}

process.stdout.write(JSON.stringify(request.drafts ? request.drafts.map(follow) : simulate()));
