// Joins the compiled CLI into a few files. Node takes longer to find and link 300 modules than to simulate an hour.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";
import { onlyIfUsed } from "./only-if-used.mjs";

const root = join(import.meta.dirname, "..");
const outdir = join(root, "dist/bin");
// What every run loads. The other dependencies are loaded on demand, from node_modules.
const INLINED = [
  "commander",
  "fastest-levenshtein",
  "jschardet",
  "jstat",
  "seedrandom",
  "vega-statistics",
  "yaml",
  "zod",
];
const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** A module that finds a worker or an asset from its own URL keeps the URL of its compiled file. */
const ownUrls = {
  name: "own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(join(root, "dist"))) return undefined;
      const url = `new URL(${JSON.stringify(relative(outdir, path).replaceAll(sep, "/"))}, import.meta.url).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    }),
};

/** jschardet also guesses each text's language, which nothing here reads. Unpacking its models for that takes 0.1 s. */
const noLanguage = {
  name: "no-language",
  setup: ({ onLoad }) =>
    onLoad({ filter: /jschardet.build.pipeline.language\.js$/ }, () => ({
      contents: "export const fillLanguages = (_, results) => results;",
    })),
};

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: { "hpa-sim": join(root, "dist/commands/bin.js") },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
  // The CommonJS packages among them require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [ownUrls, onlyIfUsed, noLanguage],
  logLevel: "warning",
});

const licenceOf = (name) => {
  const file = { "fastest-levenshtein": "LICENSE.md", seedrandom: "seedrandom.js" }[name] ?? "LICENSE";
  // seedrandom's licence is the comment that its source starts with.
  return `${name}\n\n${readFileSync(join(root, "node_modules", name, file), "utf8")
    .split("*/")[0]
    .trim()}\n`;
};
writeFileSync(join(outdir, "LICENSES.txt"), INLINED.map(licenceOf).join("\n\n"));
