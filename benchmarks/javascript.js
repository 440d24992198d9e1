// Times pods of bots. The argument is a set's folder of a site. benchmarks/javascript.py runs this.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { Boosters, Bot, Pod } from "../pipeline/js/draftcal.js";

const PODS = 200;
const parsed = (name) => JSON.parse(readFileSync(`${process.argv[2]}/${name}`, "utf8"));

function milliseconds(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const ratings = parsed("ratings.json");
const boosters = Boosters.load(parsed("boosters.json"));
let bot;
const load = milliseconds(() => (bot = Bot.load(ratings)));

function draft(seed) {
  const pod = new Pod(bot, boosters.open({ seed }), { seed });
  while (!pod.is_over) pod.step();
}

const times = Array.from({ length: PODS }, (_, seed) => milliseconds(() => draft(seed)));
const [first] = times;
times.sort((a, b) => a - b);
const gzipped = gzipSync(readFileSync(new URL("../pipeline/js/draftcal.js", import.meta.url))).length;
console.log(JSON.stringify({ load, first, median: times[PODS / 2], gzipped }));
