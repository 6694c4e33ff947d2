// Some tests need a real program. Without it they are left out, unless REQUIRE_PROGRAMS is set.
import { spawnSync } from "node:child_process";

const said = new Set();

export function has(...programs) {
  const missing = programs.filter((name) => spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0).join(" and ");
  if (missing && process.env.REQUIRE_PROGRAMS)
    throw new Error(`REQUIRE_PROGRAMS is set, but the path lacks ${missing}.`);
  if (missing && !said.has(missing)) process.stderr.write(`Left out: the tests that need ${missing}.\n`);
  said.add(missing);
  return !missing;
}
