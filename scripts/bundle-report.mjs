// Bundles the scripts that report.html carries inside it.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { deflateSync, strToU8 } from "fflate";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, "dist/browser");

/** A page cannot load a library later, so it has its own version of the file that does. */
const loadedAtOnce = {
  name: "loaded-at-once",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/on-demand\.js$/ }, () => ({ path: join(root, "src/output/report/browser/on-demand.ts") })),
};

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ["page", "timeline", "worker"].map((name) => `src/output/report/browser/${name}.ts`),
  outdir,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  // seedrandom asks for it only to seed itself, which we never let it do.
  external: ["crypto"],
  banner: {
    js: "/* May hold Vega, Vega-Lite (BSD-3-Clause), D3, yaml (ISC), fflate, es-toolkit, Hono, jStat, Zod, Luxon, cron-parser, seedrandom and fastest-levenshtein (MIT). */",
  },
  plugins: [loadedAtOnce],
  write: false,
});

mkdirSync(outdir, { recursive: true });
for (const { path, text: source } of outputFiles) {
  // The page starts the worker from text, so that text can be compressed.
  const text = path.endsWith("worker.js") ? Buffer.from(deflateSync(strToU8(source))).toString("base64") : source;
  // Either would end or derail the <script> element that holds the bundle.
  if (/<\/script|<script/i.test(text)) throw new Error(`${path} cannot be put inside a page.`);
  // A run that reads the bundle during a build must not find half of it.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}
