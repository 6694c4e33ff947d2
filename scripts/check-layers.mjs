// Holds the direction of imports, refuses cycles, and keeps the simulation free of Node, the clock and unseeded chance.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";

const LAYERS = [
  "commands",
  "output",
  "trials",
  "draft",
  "sources",
  "lint",
  "checks",
  "input",
  "engine",
  "models",
  "messages",
  "sim",
];
/** No other command imports another. Any may import commands/shared, which imports none. */
const BUILDS_ON = { scan: ["pull", "calibrate", "tune"], merge: ["sweep", "scan"], verify: ["pull"] };
const PURE_FROM = LAYERS.indexOf("engine");
const PORTABLE = ["d3-array", "es-toolkit", "fastest-levenshtein", "jstat", "seedrandom", "vega-statistics"];
const IMPURE =
  /\bDate\.now\b|new Date\(\)|\bMath\.random\b|\bperformance\.|\bprocess\.(env|argv|std|exit|cwd|hrtime)|\bconsole\./;
const IMPORT = /(?:^(?:import|export|\})[^;"]*?\bfrom |^import |\bimport\()"([^"]+)"/gm;

const source = resolve(process.argv[2] ?? join(import.meta.dirname, "../src"));
const faults = [];
const imports = new Map();
for (const file of readdirSync(source, { recursive: true }).filter(
  (name) => name.endsWith(".ts") && name !== "index.ts",
)) {
  const own = LAYERS.indexOf(file.split(sep)[0]);
  const text = readFileSync(join(source, file), "utf8");
  if (own < 0) faults.push(`${file} is in no layer`);
  if (own >= PURE_FROM && IMPURE.test(text)) faults.push(`${file} uses ${IMPURE.exec(text)[0]}, and must be pure`);
  imports.set(file, new Set());
  for (const [, path] of text.matchAll(IMPORT)) {
    if (!path.startsWith(".")) {
      if (own >= PURE_FROM && !PORTABLE.includes(path)) faults.push(`${file} imports ${path}, and must run anywhere`);
      continue;
    }
    const imported = join(dirname(file), path).replace(/\.js$/, ".ts");
    imports.get(file).add(imported);
    if (LAYERS.indexOf(imported.split(sep)[0]) < own)
      faults.push(`${file} imports ${path}, against the direction ${LAYERS.join(" -> ")}`);
    const [from, to] = [file, imported].map(commandOf);
    if (from && to && ![from, "shared", ...(BUILDS_ON[from] ?? [])].includes(to))
      faults.push(`${file} imports ${path}, which belongs to another command`);
  }
}

function commandOf(file) {
  const [layer, folder, ...rest] = file.split(sep);
  return layer === "commands" && rest.length > 0 ? folder : undefined;
}

// An import of a type counts too: the reader has to follow it all the same.
const visited = new Set();
function findCycles(file, path) {
  if (path.includes(file)) faults.push(`An import cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of imports.get(file) ?? []) findCycles(imported, [...path, file]);
}
for (const file of imports.keys()) findCycles(file, []);

console.log(faults.length > 0 ? faults.join("\n") : "Imports run one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
