// Drafts in the browser's storage. Each is kept with the run that it began with, which a new release does not change.
const DRAFTS = "draftcal/1/draft/";
const RUNS = "draftcal/1/run/";

const draftKey = ({ setCode, seed, difficulty }) => `${DRAFTS}${setCode}/${seed}/${difficulty}`;

// A browser can forbid storage altogether, and then nothing is found.
function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// Every set's drafts, the one played last first.
function storedDrafts() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(DRAFTS));
    return keys
      .map(stored)
      .filter(Boolean)
      .sort((a, b) => b.playedAt - a.playedAt);
  } catch {
    return [];
  }
}

function storedRun(saved) {
  return stored(RUNS + saved.runId);
}

function forgetDraft(saved) {
  localStorage.removeItem(draftKey(saved));
  if (!storedDrafts().some((other) => other.runId === saved.runId)) localStorage.removeItem(RUNS + saved.runId);
}

// Store a draft, and tell whether that worked. When the storage is full, drafts that are not in progress make room.
function storeDraft(saved, run) {
  for (;;) {
    try {
      if (localStorage.getItem(RUNS + saved.runId) === null)
        localStorage.setItem(RUNS + saved.runId, JSON.stringify(run));
      localStorage.setItem(draftKey(saved), JSON.stringify({ ...saved, playedAt: Date.now() }));
      return true;
    } catch {
      const others = storedDrafts().filter((other) => other.id !== saved.id);
      const oldest = others.findLast((other) => other.isOver || !other.picks.length);
      if (!oldest) return false;
      forgetDraft(oldest);
    }
  }
}
