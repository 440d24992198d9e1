/** What every refusal of a file or an argument throws. */
export class DraftcalError extends Error {
}
/** The bots of one set, at one difficulty. A bot never changes, so any number of drafts can share it. */
export class Bot {
    /**
     * Read a parsed ratings.json.
     * @param {unknown} ratings
     * @param {LoadOptions} [options]
     */
    static load(ratings: unknown, options?: LoadOptions): Bot;
    /**
     * @param {unknown} ratings
     * @param {LoadOptions} [options]
     */
    constructor(ratings: unknown, options?: LoadOptions);
    /** @readonly */
    readonly set_code: string;
    /** @readonly */
    readonly run_id: string;
    /** The text to show with the ratings, which has the terms of their sources. @readonly */
    readonly credit: string;
    /** @readonly */
    readonly pod: "skilled" | "field";
    /** @readonly */
    readonly difficulty: "easy" | "normal" | "hard";
    /** @readonly */
    readonly shape: Readonly<Shape>;
    /** Each card's baseline rating, in log-odds of being picked. */
    get ratings(): {
        card: string;
        rating: number;
    }[];
    /**
     * Score a pack, in its own order. Without a `personality`, the bot has the mean one.
     * @param {readonly string[]} pack
     * @param {Drafter} [drafter]
     */
    score(pack: readonly string[], drafter?: Drafter): Scored[];
    /**
     * Score a pack as `score` does, with each card's terms.
     * @param {readonly string[]} pack
     * @param {Drafter} [drafter]
     */
    explain(pack: readonly string[], drafter?: Drafter): Explained[];
    /**
     * Make one drafter. The seed, random by default, gives its personality, its tastes and its noise.
     * With the same seed, `pool` and `seen`, a seat goes on exactly as the one that made those picks would.
     * @param {Drafter & { seed?: number }} [options]
     */
    seat(options?: Drafter & {
        seed?: number;
    }): Seat;
    #private;
}
/** One drafter, which remembers its packs and picks. Get one from `bot.seat`. */
export class Seat {
    /**
     * @param {any} model
     * @param {Personality} personality
     * @param {number} seed
     */
    constructor(model: any, personality: Personality, seed: number);
    /** @type {Readonly<Personality>} @readonly */
    readonly personality: Readonly<Personality>;
    /** @readonly */
    readonly seed: number;
    /** The cards taken, in order. */
    get pool(): string[];
    /** The pack that each of them came from. */
    get seen(): string[][];
    /**
     * Take one card, and give its name as the pack spells it. For a Pick-Two pick, call again with the cards left.
     * @param {readonly string[]} pack
     */
    pick(pack: readonly string[]): string;
    /**
     * Remember a pick that someone else made for this seat. Leave out the pack if it is not known.
     * @param {string} card
     * @param {readonly string[]} [pack]
     */
    take(card: string, pack?: readonly string[]): void;
    /**
     * Score a pack, and take nothing.
     * @param {readonly string[]} pack
     * @returns {Scored[]}
     */
    score(pack: readonly string[]): Scored[];
    /**
     * Score a pack term by term, and take nothing. Each term is measured from its mean in the pack.
     * @param {readonly string[]} pack
     * @returns {Explained[]}
     */
    explain(pack: readonly string[]): Explained[];
    /**
     * Give the seat's chance of ending in each strategy, once it has seen this pack.
     * @param {readonly string[]} pack
     */
    strategies(pack: readonly string[]): {
        name: string;
        colors: string;
        chance: number;
    }[];
    #private;
}
/** The packs that a set was calibrated on. */
export class Boosters {
    /**
     * Read a parsed boosters.json.
     * @param {unknown} boosters
     */
    static load(boosters: unknown): Boosters;
    /** @param {unknown} boosters */
    constructor(boosters: unknown);
    /** @readonly */
    readonly set_code: string;
    /** @readonly */
    readonly run_id: string;
    /** @readonly */
    readonly shape: Readonly<Shape>;
    /**
     * Open a pod's packs, as `packs[round][seat]`. A cube is dealt, so that no card is opened twice.
     * @param {{ seed?: number, seats?: number }} [options]
     * @returns {string[][][]}
     */
    open(options?: {
        seed?: number;
        seats?: number;
    }): string[][][];
    #private;
}
/** A draft in progress. Packs go left, to the next seat, then right, then left. */
export class Pod {
    /**
     * @param {Bot} bot
     * @param {readonly (readonly (readonly string[])[])[]} packs As `packs[round][seat]`.
     * @param {{ seed?: number, people?: number }} [options] The first `people` seats are not bots.
     */
    constructor(bot: Bot, packs: readonly (readonly (readonly string[])[])[], options?: {
        seed?: number;
        people?: number;
    });
    /** @type {readonly Seat[]} @readonly */
    readonly seats: readonly Seat[];
    /** The number of cards that each seat has taken. */
    get turn(): number;
    get is_over(): boolean;
    /**
     * List the cards that a seat, counted from 0, has on offer.
     * @param {number} seat
     * @returns {string[]}
     */
    pack(seat: number): string[];
    /**
     * Let every seat take one card, so that a Pick-Two pick is two steps.
     * @param {...string} cards The card that each person takes.
     */
    step(...cards: string[]): void;
    #private;
}
/**
 * The rules of a draft.
 */
export type Shape = {
    pack_size: number;
    pod_size: number;
    rounds: number;
    cards_per_pick: number;
    /**
     * The cards thrown away at the end of each pack.
     */
    cards_left: number;
};
export type LoadOptions = {
    /**
     * The pod that the ratings were calibrated for.
     */
    pod?: "skilled" | "field" | undefined;
    difficulty?: "easy" | "normal" | "hard" | undefined;
    /**
     * Where your drafts differ from the set's own.
     */
    shape?: Partial<Shape> | undefined;
};
/**
 * Traits in standard deviations from the mean bot, colours to force, and the seed of its tastes in cards.
 */
export type Personality = Partial<Record<(typeof TRAITS)[number], number>> & {
    forces?: string;
    taste_seed?: number;
};
export type Drafter = {
    /**
     * The cards taken so far, in order.
     */
    pool?: readonly string[] | undefined;
    /**
     * The pack that each came from, as far as that is known.
     */
    seen?: readonly (readonly string[])[] | undefined;
    /**
     * A seed, or a personality written out.
     */
    personality?: number | Personality | undefined;
};
export type Scored = {
    card: string;
    /**
     * In log-odds.
     */
    score: number;
    /**
     * Of being taken. It is 0 if a guard rail bars the card.
     */
    chance: number;
};
export type Reasons = {
    /**
     * They add up to the score.
     */
    terms: Record<Term | "pack_mean", number>;
    /**
     * By the guard rails.
     */
    is_allowed: boolean;
    /**
     * The pool card that the synergy term is most due to.
     */
    synergy_with: string | null;
};
export type Explained = Scored & Reasons;
export type Term = (typeof TERMS)[number];
export type RatingsFile = ReturnType<typeof readRatings>;
export type Model = ReturnType<typeof modelOf>;
export type Card = ReturnType<typeof cardOf>;
export type Person = ReturnType<typeof personOf>;
export type Memory = ReturnType<typeof emptyMemory>;
/**
 * 1 for a term that counts, and 0 for one that does not.
 */
export type Switches = Record<Term, number>;
declare const TRAITS: readonly ["prefers_W", "prefers_U", "prefers_B", "prefers_R", "prefers_G", "card_values", "speculation", "roles", "curve", "signals_received", "signals_given", "stubbornness", "commitment", "rare_drafting", "fixing"];
declare const TERMS: readonly ["card_value", "commitment", "preference", "pair_value", "speculation", "stubbornness", "signals_received", "signals_given", "roles", "curve", "fixing", "rare_drafting", "timing", "synergy", "taste"];
/**
 * Check and copy what a pick uses of ratings.json. A weight or an array that the file lacks is zero.
 * @param {unknown} ratings
 * @param {string} pod
 */
declare function readRatings(ratings: unknown, pod: string): {
    set_code: string;
    run_id: string;
    credit: string;
    isFull: boolean;
    shape: Readonly<Shape>;
    strategies: {
        name: string;
        colors: string;
    }[];
    cards: {
        name: string;
        reach: number[];
        jobs: number[];
        full_name: string;
        oracle_id: string;
        rarity: string;
        type_line: string;
        spell_colors: string;
    }[];
    weights: {
        worth: number[];
        late_sharpness: number[];
        reach: number[];
        pace: number[];
        satiety: number[];
        speculation: number[];
        sharpness: number[];
        commit: number[];
        off_color: number[];
        forgetting: number[];
        received: number[];
        given: number[];
        cutting: number[];
        pool_gain: number[];
        hedge: number[];
        rare: number[];
        rare_off_color: number[];
        new_color: number[];
        duplicate: number[];
    };
    bot: {
        rating: number[];
        offset: number[][];
        preference: number[];
        gamble: number[];
        late_draft: number[];
        late_pack: number[];
        enables: number[][];
        rewards: number[][];
        tier: number[] | null;
    };
    population: {
        spread: number[];
        factor: number[][];
        tastes: Record<"duplicate" | "taste_sd" | "sharpening" | "many_colors" | "rare_bonus", number>;
    } | null;
};
/**
 * Work out, once, all that depends only on the card or only on the turn.
 * @param {RatingsFile} file
 * @param {Shape} shape
 * @param {number} scale
 */
declare function modelOf(file: RatingsFile, shape: Shape, scale: number): {
    isFull: boolean;
    hasRails: boolean;
    strategies: {
        name: string;
        colors: string;
    }[];
    weights: {
        worth: number[];
        late_sharpness: number[];
        reach: number[];
        pace: number[];
        satiety: number[];
        speculation: number[];
        sharpness: number[];
        commit: number[];
        off_color: number[];
        forgetting: number[];
        received: number[];
        given: number[];
        cutting: number[];
        pool_gain: number[];
        hedge: number[];
        rare: number[];
        rare_off_color: number[];
        new_color: number[];
        duplicate: number[];
    };
    preference: number[];
    population: {
        spread: number[];
        factor: number[][];
        tastes: Record<"duplicate" | "taste_sd" | "sharpening" | "many_colors" | "rare_bonus", number>;
    } | null;
    cards: {
        name: string;
        otherNames: string[];
        rating: number;
        gamble: number;
        late_draft: number;
        late_pack: number;
        enables: number[];
        rewards: number[];
        tier: number;
        castable: number[];
        offset: number[];
        worth: number[];
        signal: number[];
        isOnColor: number[];
        jobs: number[];
        colors: number[];
        isRare: boolean;
        isBasic: boolean;
        tasteKey: number;
    }[];
    turns: {
        sharpness: number;
        t: number;
        progress: number;
        late: number;
        speculation: number;
        commit: number;
        off_color: number;
        forgetting: number;
        received: number;
        given: number;
        cutting: number;
        pool_gain: number;
        hedge: number;
        rare: number;
        rare_off_color: number;
        new_color: number;
        duplicate: number;
    }[];
    find: (name: string) => {
        name: string;
        otherNames: string[];
        rating: number;
        gamble: number;
        late_draft: number;
        late_pack: number;
        enables: number[];
        rewards: number[];
        tier: number;
        castable: number[];
        offset: number[];
        worth: number[];
        signal: number[];
        isOnColor: number[];
        jobs: number[];
        colors: number[];
        isRare: boolean;
        isBasic: boolean;
        tasteKey: number;
    };
};
/**
 * @param {RatingsFile} file
 * @param {number} c
 */
declare function cardOf({ cards, weights, bot }: RatingsFile, c: number): {
    name: string;
    otherNames: string[];
    rating: number;
    gamble: number;
    late_draft: number;
    late_pack: number;
    enables: number[];
    rewards: number[];
    tier: number;
    castable: number[];
    offset: number[];
    worth: number[];
    signal: number[];
    isOnColor: number[];
    jobs: number[];
    colors: number[];
    isRare: boolean;
    isBasic: boolean;
    tasteKey: number;
};
/**
 * Work out what a personality adds to the weights of every turn.
 * @param {Model} model
 * @param {Personality} personality
 */
declare function personOf(model: Model, personality: Personality): {
    tastes: {
        taste_sd: number;
        sharpening: number;
        duplicate: number;
        many_colors: number;
        rare_bonus: number;
    };
    taste_seed: number;
    preference: number[];
    need: number[];
    prefers_W: number;
    prefers_U: number;
    prefers_B: number;
    prefers_R: number;
    prefers_G: number;
    card_values: number;
    speculation: number;
    roles: number;
    curve: number;
    signals_received: number;
    signals_given: number;
    stubbornness: number;
    commitment: number;
    rare_drafting: number;
    fixing: number;
};
/**
 * Make what a seat remembers before its first pick.
 * @param {Model} model
 */
declare function emptyMemory({ strategies }: Model): {
    /** @type {Card[]} */
    taken: Card[];
    pool: number[];
    seen: number[];
    passed: number[];
    enables: number[];
    colors: number[];
    filled: number[][];
};
export {};
