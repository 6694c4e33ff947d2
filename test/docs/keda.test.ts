import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SCALERS } from "../../src/input/manifest/keda/scalers.js";
import { ROOT } from "../support/index.js";

const code = (text) => (text ? `\`${text}\`` : "");

function scalerTable() {
  const rows = [...SCALERS]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .filter(([type]) => !["cpu", "memory", "cron"].includes(type))
    .map(([type, { target, activation, measure }]) => [
      code(type),
      target ? [code(target.key), target.default, target.type === "whole" && "whole"].filter(Boolean).join(", ") : "",
      [code(activation?.key), activation?.default].filter(Boolean).join(", "),
      code(measure),
    ]);
  const header = [["Type", "Target, and its default", "Activation value", "Reads"], Array(4).fill("---")];
  return [...header, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

// `npm test -- test/models/keda-docs --update` writes the table afresh.
test("docs/reference/keda.md has the table of scalers", async () => {
  const path = join(ROOT, "docs/reference/keda.md");
  const fresh = readFileSync(path, "utf8").replace(/(<!-- scalers -->\n).*?(<!-- end -->)/s, `$1${scalerTable()}\n$2`);
  await expect(fresh).toMatchFileSnapshot(path);
});
