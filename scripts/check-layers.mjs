// Holds the direction of imports, and keeps the simulation free of Node, the clock and unseeded chance.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";

const LAYERS = ["cli", "output", "analysis", "input", "engine", "models", "sim"];
const PURE_FROM = LAYERS.indexOf("engine");
const PORTABLE = ["jstat", "seedrandom", "vega-statistics"];
const IMPURE =
  /\bDate\.now\b|new Date\(\)|\bMath\.random\b|\bperformance\.|\bprocess\.(env|argv|std|exit|cwd|hrtime)|\bconsole\./;

const source = resolve(process.argv[2] ?? join(import.meta.dirname, "../src"));
const faults = [];
for (const file of readdirSync(source, { recursive: true }).filter(
  (name) => name.endsWith(".ts") && name !== "index.ts",
)) {
  const own = LAYERS.indexOf(file.split(sep)[0]);
  const text = readFileSync(join(source, file), "utf8");
  if (own < 0) faults.push(`${file} is in no layer`);
  if (own >= PURE_FROM && IMPURE.test(text)) faults.push(`${file} uses ${IMPURE.exec(text)[0]}, and must be pure`);
  for (const [, path] of text.matchAll(/(?:^(?:import|export|\})[^;"]*?\bfrom |^import |\bimport\()"([^"]+)"/gm)) {
    if (!path.startsWith(".")) {
      if (own >= PURE_FROM && !PORTABLE.includes(path)) faults.push(`${file} imports ${path}, and must run anywhere`);
    } else if (LAYERS.indexOf(join(dirname(file), path).split(sep)[0]) < own) {
      faults.push(`${file} imports ${path}, against the direction ${LAYERS.join(" -> ")}`);
    }
  }
}
console.log(faults.length > 0 ? faults.join("\n") : "Imports run one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
