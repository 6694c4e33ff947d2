import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/index.js";

test("a program that uses all of the library's page compiles against its types, and runs", () => {
  const cwd = folderWith();
  cpSync(join(ROOT, "test/fixtures/stored"), cwd, { recursive: true });
  cpSync(join(import.meta.dirname, "program.mts"), join(cwd, "program.mts"));
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/hpa-sim"), "junction");
  const node = (...args) => spawnSync(process.execPath, args, { cwd, encoding: "utf8" }).stdout;
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  expect(node(tsc, "--strict", "--skipLibCheck", "--module", "nodenext", "program.mts")).toBe("");
  expect(JSON.parse(node("program.mjs")).values).toMatchObject({
    withoutDetail: [7, 0, 0],
    failure: false,
    diagnostics: [["error", "unknown-key", expect.stringContaining("--set")]],
    unchecked: true,
    origins: true,
  });
});
