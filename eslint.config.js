import { readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

const TEMPLATES = "pipeline/report/templates";

// A page's scripts are joined into one. Each may use what these others declare.
const USES = {
  "report.js": ["cards.js"],
  "replay.js": ["cards.js", "replay.html"],
  "reasons.js": ["cards.js", "replay.js"],
  "decks.js": ["cards.js", "reasons.js", "replay.js"],
  "story.js": ["cards.js", "decks.js", "reasons.js", "replay.html", "replay.js"],
  "draft.js": [
    "cards.js",
    "decks.js",
    "draft.html",
    "reasons.js",
    "replay.html",
    "replay.js",
    "storage.js",
    "story.js",
  ],
};

function declaredIn(script) {
  const source = readFileSync(new URL(`${TEMPLATES}/${script}`, import.meta.url), "utf8");
  return [...source.matchAll(/^(?:const|let|function|class) (\w+)/gm)].map(([, name]) => [name, "readonly"]);
}

// Jinja fills in {{ a value }} before a browser sees the script.
const jinja = {
  preprocess: (source) => [source.replace(/\{\{.*?\}\}/g, "null")],
  postprocess: ([messages]) => messages,
};

export default [
  { ignores: ["**/.venv/", "data/", "dist/", "draftcal-demo/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["pipeline/js/*.js"], languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["*.js", "benchmarks/*.js", "docs/*.js", "tests/**/*.js"], languageOptions: { globals: globals.node } },
  {
    files: [`${TEMPLATES}/*.js`],
    processor: jinja,
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Card names are users' text. Set textContent.",
        })),
      ],
    },
  },
  ...Object.entries(USES).map(([script, others]) => ({
    files: [`${TEMPLATES}/${script}`],
    languageOptions: { globals: Object.fromEntries(others.flatMap(declaredIn)) },
  })),
];
