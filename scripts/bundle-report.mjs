// Bundles the scripts that report.html carries inside it.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { onlyIfUsed } from "./only-if-used.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, "dist/browser");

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
    js: "/* May hold Vega, Vega-Lite (BSD-3-Clause), D3, yaml (ISC), fflate, jStat, seedrandom and fastest-levenshtein (MIT). */",
  },
  plugins: [onlyIfUsed],
  write: false,
});

mkdirSync(outdir, { recursive: true });
for (const { path, text } of outputFiles) {
  // Either would end or derail the <script> element that holds the bundle.
  if (/<\/script|<script/i.test(text)) throw new Error(`${path} cannot be put inside a page.`);
  // A run that reads the bundle during a build must not find half of it.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}
