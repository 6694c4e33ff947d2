import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { figuresOf } from "../../src/checks/figures.js";
import { VERSION } from "../../src/engine/version.js";
import * as library from "../../src/index.js";
import { DECISION_COLUMNS, POD_COLUMNS } from "../../src/output/run/tables.js";
import { abridged, examplesIn } from "../support/doc-examples.js";
import { BIN, cli, deployment, folderWith, hpa, NODE_FLAGS, ROOT, readJson, run } from "../support/index.js";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const pages = [
  "README.md",
  "conformance/README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const fenced = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);
/** Their keys are the user's, or those of summary.json. */
const OPAQUE = ["figures", "ci95", "settings", "differences", "summary", "versions", "inputs", "warnings"];
const withoutCode = (page) => read(page).replace(/^```.*?^```/gms, "");

/** Runs a line as a shell would, with this build as `hpa-sim`. */
function shell(line, cwd) {
  const script = `hpa-sim() { "$NODE" ${NODE_FLAGS.map((flag) => `'${flag}'`).join(" ")} "$BIN" "$@"; }; ${line.replace(/^npx /, "")}`;
  return spawnSync("bash", ["-c", script], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, BIN, NO_COLOR: "1", GITHUB_ACTIONS: "" },
  });
}

describe.skipIf(process.platform === "win32")("the commands in the docs run, and print what the docs show", () => {
  const withExamples = pages
    .map((page) => [page, examplesIn(read(page))])
    .filter(([, examples]) => examples.length > 0);

  test.each(withExamples)("%s", (_, examples) => {
    const cwd = folderWith();
    cpSync(join(ROOT, "scenarios"), join(cwd, "scenarios"), { recursive: true });
    for (const { commands, shown } of examples) {
      let printed = "";
      for (const command of commands) {
        const { status, stdout, stderr } = shell(command, cwd);
        expect(status, `${command}\n${stderr}`).toBe(Number(/# exits (\d)/.exec(command)?.[1] ?? 0));
        // Standard error also has progress, which depends on the machine's speed. It counts only for refused input.
        printed += status === 2 ? stdout + stderr : stdout;
      }
      if (shown === undefined) continue;
      expect
        .soft(abridged(printed, shown), commands.join("\n") || "No command prints this output")
        .toBe(shown.trimEnd());
    }
  });

  test.each([
    ["a\nb\n", true],
    ["a\n", false],
    ["a\nb\nc\n", false],
    ["...\nb\n", true],
    ["a\n...\nb\n...\n", true],
    ["b\n...\na\n", false],
    ["a...\n", false],
    ["a...\nb\n", true],
    [".\nb\n", false],
  ])("the output a, b may be shown as %j: %s", (shown, accepted) => {
    expect(abridged("a  \nb\n", shown) === shown.trimEnd()).toBe(accepted);
  });

  test("the workflow's steps pass on a sound branch, and fail on a harmful one", () => {
    const [workflow] = fenced("docs/guides/shipping.md", "yaml").map((text) => parse(text));
    const steps = workflow.jobs.test.steps.map((step) => step.run).filter((line) => line?.startsWith("npx "));
    const scenario = {
      manifests: ["../head.yaml"],
      duration: "5m",
      metrics: { depth: { replay: 50 } },
      expect: ["pods.hours <= baseline * 1.1"],
    };
    const statuses = (minReplicas) => {
      const cwd = folderWith({
        "head.yaml": hpa({ minReplicas }),
        "base.yaml": hpa(),
        "scaling/s.yaml": scenario,
      });
      return [...steps.map((step) => shell(step, cwd).status), existsSync(join(cwd, "comment.md"))];
    };
    expect([statuses(1), statuses(9)]).toEqual([
      [0, true],
      [1, true],
    ]);
  });
});

test("the scenarios in the docs run, and meet their expectations", () => {
  const scenarios = pages.flatMap((page) => fenced(page, "yaml")).filter((text) => /^manifests:/m.test(text));
  expect(scenarios.length).toBeGreaterThan(0);
  for (const text of scenarios) {
    const scenario = library.loadScenario(parse(text));
    library.assertExpectations(scenario, library.simulate(scenario));
  }
});

describe("the reference cannot go stale", () => {
  test("the generated pages are current", () => {
    expect(
      spawnSync(process.execPath, [join(ROOT, "scripts/reference.mjs"), "--check"], { encoding: "utf8" }),
    ).toMatchObject({ status: 0, stdout: "" });
  });

  test("every figure and column is described", () => {
    const { summary, timeline } = run({
      manifests: [hpa(), deployment()],
      cluster: { nodes: { cpu: 4, memory: "8Gi", max: 3 } },
      duration: "1m",
      load: 1,
      work: { time: 1 },
      metrics: { depth: { measure: "backlog" } },
      price: { podHour: 1 },
      observed: { replicas: 1, backlog: 1, visible: 1 },
    });
    const figures = [...figuresOf(summary).keys()].map((key) => key.replace(/^(targets|backtest)\..*/, "$1"));
    const columns = Object.keys(timeline).map((name) => name.replace("metric:depth", "metric:<name>"));
    const page = read("docs/reference/outputs.md");
    expect(
      [...figures, ...columns, ...DECISION_COLUMNS, ...POD_COLUMNS].filter((name) => !page.includes(`\`${name}\``)),
    ).toEqual([]);
  });

  test.each([
    ["compare", "--with", "hpa.target=5"],
    ["sweep", "--vary", "hpa.target=0,5"],
    ["tune", "--vary", "hpa.target=1,2,900"],
    ["tune", "--vary", "hpa.target=900", "--set", "expect=[latency.max <= 1s]"],
    ["plan", "--load", "2x"],
  ])("every key of %s's JSON is described", (command, ...flags) => {
    const scenario = { manifests: [hpa()], duration: "2m", load: 0.4, work: { time: 2 }, expect: ["wait.p99 <= 20s"] };
    const cwd = folderWith({ "s.yaml": { ...scenario, metrics: { depth: { measure: "backlog" } } } });
    const { stdout } = cli([command, "s.yaml", ...flags, "--seeds", "1", "--outputs", "summary", "--json"], { cwd });
    const own = (value) =>
      Object.entries(value ?? {}).flatMap(([key, inner]) => [
        ...(Array.isArray(value) ? [] : [key]),
        ...(typeof inner === "object" && !OPAQUE.includes(key) ? own(inner) : []),
      ]);
    const page =
      read(`docs/reference/${command}.md`) + read("docs/reference/outputs.md").split("## Keys that commands share")[1];
    expect(own(JSON.parse(stdout)).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
  });

  test("every export of the library is described", () => {
    expect(Object.keys(library).filter((name) => !read("docs/reference/library.md").includes(`| \`${name}`))).toEqual(
      [],
    );
  });

  test("the version is the package's", () => {
    expect(VERSION).toBe(readJson(join(ROOT, "package.json")).version);
  });

  test.each(pages)("the links in %s lead somewhere", (page) => {
    const links = [...withoutCode(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
    for (const [link, path, anchor] of links) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(join(ROOT, target)), link).toBe(true);
      if (!anchor) continue;
      const headings = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, text]) =>
        text
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      expect(headings, link).toContain(anchor);
    }
  });
});
