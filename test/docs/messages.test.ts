import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/index.js";

test("each command that a message names exists, and has the flags that it is given", () => {
  const sections = readFileSync(join(ROOT, "docs/reference/cli.md"), "utf8").split(/^## /m).slice(1);
  const helpOf = new Map(sections.map((text) => [/\w+/.exec(text)[0], text]));
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const named = files.flatMap((file) => [
    ...readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:\\`|: |\| |["`])hpa-sim ([a-z]+)\b([^`"|\n]*)/g),
  ]);
  const commands = named.filter(([, name, rest]) => helpOf.has(name) || rest.includes(" --"));
  expect(commands.length).toBeGreaterThan(50);
  const wrong = commands.filter(([, name, rest]) =>
    (rest.match(/(?<= )--[a-z-]+/g) ?? []).some((flag) => flag !== "--help" && !helpOf.get(name)?.includes(flag)),
  );
  expect(wrong.map(([text]) => text)).toEqual([]);
});
