// Writes the generated parts of the reference pages: `npm run docs`. With --check it only says whether they are stale.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createProgram } from "../dist/commands/program.js";
import { LIMITS } from "../dist/input/limits.js";
import { scenarioJsonSchema } from "../dist/input/scenario/schema.js";
import { formatDuration, formatNumber } from "../dist/messages/format.js";

const schema = scenarioJsonSchema();
const row = (...cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (header, rows) =>
  [row(...header), `|${"---|".repeat(header.length)}`, ...rows.map((cells) => row(...cells))].join("\n");

/** The mapping that a key takes: directly, as one of its forms, or as the item of a list. */
function mappingOf(node) {
  if (!node || typeof node !== "object" || node.properties) return node?.properties && node;
  return [node.items, node.additionalProperties, ...(node.anyOf ?? [])].map(mappingOf).find(Boolean);
}

function formOf(node) {
  const named = (node.$ref ?? node.allOf?.[0].$ref)?.split("/").at(-1);
  if (named === "workTime")
    return "A [distribution](#distributions), or a [column of the load's log](#each-requests-own-work).";
  if (named) return `A [${named}](#${named}s).`;
  if (node.enum) return `One of ${node.enum.map((choice) => `\`${choice}\``).join(", ")}.`;
  const inner = Object.entries(mappingOf(node)?.properties ?? {});
  return inner.length > 0 && inner.every(([, child]) => !child.description)
    ? `Keys: ${inner.map(([key]) => `\`${key}\``).join(", ")}.`
    : "";
}

/** `<!-- keys a.b -->` lists the keys of that mapping. */
function keysAt(path) {
  const { properties, required = [] } = path
    .split(".")
    .filter(Boolean)
    .reduce((node, key) => mappingOf(node.properties[key]), schema);
  const rows = Object.entries(properties).map(([key, node]) => [
    `\`${key}\``,
    [required.includes(key) && "Required.", node.description, formOf(node)].filter(Boolean).join(" "),
  ]);
  return table(["Key", "Meaning"], rows);
}

function limits() {
  const mebibytes = (bytes) => `${bytes / 2 ** 20} MiB`;
  const names = {
    fileBytes: ["A file, after gzip too", mebibytes],
    yamlBytes: ["A YAML file", mebibytes],
    yamlDepth: ["YAML nesting"],
    yamlAliases: ["Expansions of YAML aliases"],
    seriesPoints: ["Points in a series"],
    durationSeconds: ["Duration", formatDuration],
    syncs: ["Syncs, over all targets"],
    livePods: ["Pods of a target at one time"],
    podsStarted: ["Pods of a target in a run"],
    slots: ["Slots of a target at its maximum"],
    messages: ["Messages in a run"],
    backlog: ["Messages waiting in a queue at one time"],
    held: ["Messages inside pods, awaiting a retry or returned to a queue, at one time"],
    seeds: ["Seeds"],
    sweepPoints: ["Points in a sweep"],
  };
  return table(
    ["What", "At most"],
    Object.entries(LIMITS).map(([key, value]) => [names[key][0], (names[key][1] ?? formatNumber)(value)]),
  );
}

async function commands() {
  const { commands } = await createProgram();
  const helpOf = (command) => {
    let text = "";
    command.configureOutput({
      writeOut: (piece) => {
        text += piece;
      },
      getOutHelpWidth: () => 110,
      getOutHasColors: () => false,
    });
    command.outputHelp();
    return `## ${command.name()}\n\n\`\`\`text\n${text.trim()}\n\`\`\``;
  };
  return commands.map(helpOf).join("\n\n");
}

const help = await commands();
const PARTS = { keys: keysAt, limits, commands: () => help };
for (const page of ["docs/reference/scenario.md", "docs/reference/cli.md"]) {
  const path = join(import.meta.dirname, "..", page);
  const old = readFileSync(path, "utf8");
  const fresh = old.replace(
    /(<!-- (keys|limits|commands) ?(\S*) -->\n).*?(<!-- end -->)/gs,
    (_, start, part, argument, end) => `${start}${PARTS[part](argument)}\n${end}`,
  );
  if (fresh === old) continue;
  if (process.argv.includes("--check")) {
    console.log(`${page} is stale. Run: npm run docs`);
    process.exitCode = 1;
  } else writeFileSync(path, fresh);
}
