import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, ROOT, readJson } from "./support/index.js";

const node = (args, cwd) => spawnSync(process.execPath, args, { cwd, encoding: "utf8" });

test.skipIf(process.platform === "win32")(
  "with only its packed files and its dependencies, the package works in another folder",
  () => {
    const { dependencies, bin, files } = readJson(join(ROOT, "package.json"));
    const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/reference/library.md"), "utf8"));
    const typed =
      'import { loadScenario, simulate, type Summary } from "hpa-sim";\nexport const summary: Summary = simulate(loadScenario("a.yaml")).summary;\n// @ts-expect-error\nsummary.replicas.maximum;\n';
    const cwd = folderWith({ "package.json": '{"type": "module"}', "policy.test.js": example, "typed.ts": typed });
    const installed = join(cwd, "node_modules/hpa-sim");
    for (const name of [...files, "package.json"]) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
    for (const name of [...Object.keys(dependencies), "vitest"]) {
      mkdirSync(dirname(join(cwd, "node_modules", name)), { recursive: true });
      symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
    }
    cpSync(join(installed, "scenarios"), join(cwd, "scenarios"), { recursive: true });

    expect(
      node(
        [join(installed, bin["hpa-sim"]), "run", "scenarios/replay/queue-depth.yaml", "--outputs", "report,png"],
        cwd,
      ).status,
    ).toBe(0);
    expect(["report.html", "chart.png"].map((name) => existsSync(join(cwd, "out/queue-depth", name)))).toEqual([
      true,
      true,
    ]);
    expect(readJson(join(installed, "dist/scenario.schema.json")).required).toEqual(["manifests"]);
    expect(node([join(ROOT, "node_modules/vitest/vitest.mjs"), "run"], cwd)).toMatchObject({ status: 0 });
    expect(
      node(
        [join(ROOT, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts"],
        cwd,
      ),
    ).toMatchObject({ status: 0, stdout: "" });
  },
);

test("the check of import direction fails on a wrong import, one between commands, and an impure model", () => {
  const source = folderWith({
    "sim/a.ts": 'import { b } from "../models/b.js";\n',
    "models/b.ts": "export const b = Math.random();\n",
    "commands/scan/c.ts": 'import "../../sim/a.js";\nimport "../tune/d.js";\n',
    "commands/tune/d.ts": 'import "../sweep/e.js";\nimport "../shared/f.js";\n',
  });
  const { status, stdout } = node([join(ROOT, "scripts/check-layers.mjs"), source]);
  expect([status, stdout.match(/^\S+/gm).sort()]).toEqual([1, ["commands/tune/d.ts", "models/b.ts", "sim/a.ts"]]);
});

test("the check of import direction fails on a cycle inside one folder, even of types", () => {
  const source = folderWith({
    "sim/a.ts": 'import { b } from "./b.js";\n',
    "sim/b.ts": 'import {\n  c,\n} from "./c.js";\n',
    "sim/c.ts": 'import type { A } from "./a.js";\n',
  });
  expect(node([join(ROOT, "scripts/check-layers.mjs"), source])).toMatchObject({
    status: 1,
    stdout: "An import cycle: sim/a.ts -> sim/b.ts -> sim/c.ts -> sim/a.ts\n",
  });
});
