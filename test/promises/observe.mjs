// What a program can see of a build. `record.mjs` looks at a release this way, and the tests look at today's build.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "csv-parse/sync";

const INPUTS = join(import.meta.dirname, "inputs");
const TSC = join(import.meta.dirname, "../../node_modules/typescript/bin/tsc");

export const SCENARIOS = readdirSync(join(INPUTS, "format-1")).sort();
export const SWEEP = "sweep small.yaml --vary hpa.target=2,4 --vary hpa.minReplicas=1,99 --seeds 2 --jobs 1";

export const COMMAND_LINES = [
  "init k8s/hpa.yaml k8s/deployment.yaml --json",
  "run format-1/queue.yaml format-1/nodes.yaml format-1/replay.yaml format-1/infer.yaml --seeds 2 --json",
  "run --manifest k8s/hpa.yaml --metric depth=recorded.csv --series waiting --timezone UTC --outputs summary --json",
  "run small.yaml --set pods.startp=1s",
  "run absent.yaml",
  "run small.yaml --no-such-flag",
  "test small.yaml --set hpa.maxReplicas=2 --set loadScale=2 --baseline k8s/hpa.yaml --junit a.xml --markdown a.md --outputs summary --json",
  "test small.yaml --stress idle --seed 3 --out elsewhere --outputs summary --json",
  "compare small.yaml --with hpa.target=2 --seeds 2 --json",
  `${SWEEP} --fresh --json`,
  `${SWEEP} --shard 1/2 --json`,
  "tune small.yaml --vary hpa.target=2,4,90 --exhaustive --seeds 1 --jobs 1 --outputs summary --json",
  "tune small.yaml --vary hpa.target=90 --set hpa.maxReplicas=2 --set loadScale=2 --seeds 1 --jobs 1 --outputs summary --json",
  "plan small.yaml --load 4x --seeds 1 --jobs 1 --outputs summary --json",
  "explain small.yaml --at 2m --json",
  "explain k8s/dump.yaml --tolerance 0.2 --json",
  "explain 18556m --replicas 9 --json",
  "lint k8s/dump.yaml k8s/deployment.yaml --kubernetes 1.30 --ignore memory-target --json",
  "lint k8s/hpa.yaml k8s/cpu.yaml k8s/deployment.yaml --json",
  "lint --rules --json",
  "diff k8s/hpa.yaml k8s/hpa.yaml --json",
  "diff k8s/hpa.yaml k8s/dump.yaml --json",
  "inspect recorded.csv --series waiting --gaps zero --json",
];

/** Does some work in a copy of the inputs. */
export function withInputs(work) {
  const cwd = mkdtempSync(join(tmpdir(), "hpa-sim-"));
  try {
    cpSync(INPUTS, cwd, { recursive: true });
    return work(cwd);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

const node = (args, cwd) =>
  spawnSync(process.execPath, args, { cwd, encoding: "utf8", env: { ...process.env, GITHUB_ACTIONS: "" } });

export const hpaSim = (root, line, cwd) => node([join(root, "dist/bin/hpa-sim.js"), ...line.split(" ")], cwd);

/** Each leaf of a value, with its path. */
function leavesOf(value, path, indexed) {
  if (value === null || typeof value !== "object") return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) =>
    leavesOf(item, Array.isArray(value) ? `${path}[${indexed ? key : ""}]` : `${path}.${key}`, indexed),
  );
}

/** The keys of a JSON value, each with its type. */
export function keysOf(value) {
  const keys = leavesOf(value, "", false).map(([path, leaf]) => `${path}: ${leaf === null ? "null" : typeof leaf}`);
  return [...new Set(keys)].sort();
}

/** The arguments and flags of each command. */
export function usageOf(program) {
  const takes = ({ required, optional }) => (required ? "a value" : optional ? "maybe a value" : "no value");
  const usage = (command) => ({
    arguments: command.registeredArguments.map(({ required, variadic }) => ({ required, variadic })),
    flags: Object.fromEntries(
      command.options.map((flag) => [
        flag.long,
        { takes: takes(flag), mandatory: flag.mandatory, choices: flag.argChoices ?? [] },
      ]),
    ),
  });
  return Object.fromEntries([program, ...program.commands].map((command) => [command.name(), usage(command)]));
}

/** The exit code, the keys of the JSON, the names of the files, and the columns of each CSV. */
export function observeCommand(root, line) {
  return withInputs((cwd) => {
    const list = () =>
      readdirSync(cwd, { recursive: true })
        .map((name) => name.replaceAll("\\", "/"))
        .sort();
    const before = list();
    const { status, stdout, stderr } = hpaSim(root, line, cwd);
    const files = list().filter((name) => !before.includes(name));
    const header = (name) => parse(readFileSync(join(cwd, name)), { to: 1 })[0];
    const json = stdout === "" ? {} : JSON.parse(stdout);
    return {
      exitCode: status,
      keys: keysOf(json),
      rules: line.includes("--rules") ? json.map(({ rule }) => rule) : [],
      files,
      columns: Object.fromEntries(files.filter((name) => name.endsWith(".csv")).map((name) => [name, header(name)])),
      stderr,
    };
  });
}

/** Compiles `program.mts` against the package's types, and runs it. */
export function observeLibrary(root) {
  return withInputs((cwd) => {
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(root, join(cwd, "node_modules/hpa-sim"), "junction");
    const typeErrors = node([TSC, "--strict", "--skipLibCheck", "--module", "nodenext", "program.mts"], cwd).stdout;
    const { stdout, stderr } = node(["program.mjs"], cwd);
    if (stdout === "") throw new Error(typeErrors + stderr);
    const { values, shapes } = JSON.parse(stdout);
    return { typeErrors, values, keys: keysOf(shapes) };
  });
}

/** The figures of a scenario's summary, and a sum of each timeline column in which every row has its own weight. */
export function figuresOf({ loadScenario, simulate }, name) {
  const { summary, targets } = simulate(loadScenario(join(INPUTS, "format-1", name)));
  const { inputs: _, warnings: __, ...figures } = summary;
  const weighted = (column) =>
    column.reduce((sum, value, row) => sum + (Number.isNaN(value) ? -1 : value) * (row + 1), 0);
  const columns = targets.flatMap(({ name, timeline }) =>
    Object.entries(timeline).map(([key, column]) => [`timeline.${name}.${key}`, weighted(column)]),
  );
  const numbers = leavesOf(figures, "summary", true).filter(([, value]) => typeof value === "number");
  return Object.fromEntries([...numbers, ...columns].map(([key, value]) => [key, Number(value.toPrecision(9))]));
}

export function sourceOf(root) {
  return readdirSync(join(root, "src"), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(join(root, "src", name), "utf8"))
    .join("\n");
}

/** Every key that the JSON Schema of a scenario allows, as a path. */
export function scenarioKeysOf(root) {
  const schema = JSON.parse(readFileSync(join(root, "dist/scenario.schema.json"), "utf8"));
  const walk = (node, path, seen) => {
    if (typeof node !== "object" || seen.includes(node)) return [];
    const target = node.$ref?.split("/").reduce((parent, key) => (key === "#" ? schema : parent[key]), schema);
    const same = [target, node.items, node.additionalProperties, node.anyOf, node.oneOf, node.allOf].flat();
    return [
      ...(node.enum ?? []).map((choice) => `${path}=${choice}`),
      ...same.flatMap((child) => walk(child, path, [...seen, node])),
      ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => [
        `${path}.${key}`,
        ...walk(child, `${path}.${key}`, [...seen, node]),
      ]),
    ];
  };
  return [...new Set(walk(schema, "", []))].sort();
}
