// A small invented set, as the files of a site.
const PAIRS = ["WU", "UB", "BR", "RG", "WG", "WB", "UR", "BG", "WR", "UG"];
const TRAITS = 15;
const SHAPE = { pack_size: 6, pod_size: 4, rounds: 3, cards_per_pick: 1, cards_left: 0 };
const ODD_NAMES = ["Lim-Dûl's Vault", "Attic // Cellar", "__proto__", "<script>"];

export const NAMES = Array.from({ length: 80 }, (_, c) => ODD_NAMES[c] ?? `Card ${c}`);

const filled = (size, value) => Array.from({ length: size }, (_, i) => value(i));

// A later card has a higher rating. The colours go round.
export function ratings() {
  const card = (name, c) => ({
    name,
    full_name: c === 4 ? `${name} // Its Back` : name,
    oracle_id: `0000-${c}`,
    rarity: "common",
    type_line: "Creature",
    spell_colors: "WUBRG"[c % 5],
    reach: PAIRS.map((pair) => Number(pair.includes("WUBRG"[c % 5]))),
    jobs: filled(13, (j) => Number(j === 0)),
  });
  return {
    format_version: 1,
    set_code: "TEST",
    run_id: "run",
    credit: "Invented.",
    model: "full",
    shape: { ...SHAPE },
    strategies: PAIRS.map((pair) => ({ name: pair, colors: pair })),
    cards: NAMES.map(card),
    weights: {
      speculation: [1],
      off_color: [-4],
      worth: [1, 0.5],
      forgetting: [0.05],
      received: [0.5, 0],
      given: [0.2],
    },
    population: {
      spread: filled(TRAITS, () => 0.05),
      correlation: filled(TRAITS, (i) => filled(TRAITS, (j) => (i === j ? 1 : 0.5))),
    },
    bots: {
      skilled: {
        rating: filled(NAMES.length, (c) => c / 40),
        tier: filled(NAMES.length, (c) => Number(c === 79) - Number(c < 4)),
        tastes: { taste_sd: 1 },
      },
    },
  };
}

export function boosters({ isCube = false } = {}) {
  const packs = filled(50, (i) => filled(SHAPE.pack_size, (j) => (i + 7 * j) % NAMES.length));
  const cards = isCube
    ? { cube: [...NAMES.keys()], packs: [], rounds: [] }
    : { cube: null, packs: [packs], rounds: [0, 0, 0] };
  return { format_version: 1, set_code: "TEST", run_id: "run", shape: { ...SHAPE }, cards: NAMES, ...cards };
}
