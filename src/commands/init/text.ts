// A draft as its file's text, and what `init` prints about it.

import { dirname, join } from "node:path";
import { isEqual, uniq, uniqWith } from "es-toolkit";
import { commentLines, scenarioText } from "../../draft/scenario-text.js";
import { plural } from "../../messages/format.js";
import { safeText, shellQuote } from "../../messages/text.js";
import { tableLines } from "../../output/table.js";
import { labelledLines, paint } from "../../output/terminal.js";
import { commandFor } from "./export-commands.js";
import { PULL_FLAGS } from "./exports.js";
import type { Draft } from "./init.js";

/** An entry of `scenarios` in the JSON. */
export interface Written {
  /** The autoscaler's. */
  name: string;
  file: string;
  mode: Draft["mode"];
  /** Null for a replay, which has no work. */
  kind: "queue" | "service" | null;
  text: string;
  exports: { file: string; purpose: string; command: string }[];
  /** The exported files that it reads, each with its key in the scenario. */
  reads: { file: string; key: string }[];
  /** The flag with which `pull` would fetch its history. */
  pullFlag: string;
}

export function writtenFrom(draft: Draft, schemaPath: string, nowSeconds: number): Written {
  const { autoscaler, file, mode, kind, entries } = draft;
  const folder = dirname(file);
  const exportsIn = (place: string): Written["exports"] =>
    draft.exports.map(({ file: name, purpose, request }) => {
      const path = join(place, name);
      return { file: path, purpose, command: commandFor(request, path, nowSeconds) };
    });
  const comments = [
    `${autoscaler.kind} ${autoscaler.name}. Replace each value that is marked as a guess.`,
    mode === "replay"
      ? "This is a replay: it shows what the autoscaler decides, but not how long work waits."
      : "This is a closed loop: the pods process the load, and the metrics follow from what they do.",
  ];
  const footer = commentLines([
    "To replace the guesses, run these commands in this file's folder. They export one day of data.",
    "Then give their files to `hpa-sim init` beside the manifests, or write them in as the comments above show.",
    ...exportsIn(".").flatMap(({ purpose, command }) => ["", purpose, command.replaceAll(" \\\n  ", " ")]),
  ]);
  return {
    name: autoscaler.name,
    file,
    mode,
    kind: mode === "replay" ? null : kind.pulls ? "queue" : "service",
    text:
      scenarioText(entries, { schemaPath, folder, comments }) +
      (draft.exports.length > 0 ? `\n${footer.join("\n")}\n` : ""),
    reads: uniqWith(
      draft.uses.flatMap(({ paths, key }) => paths.map((path) => ({ file: path, key }))),
      isEqual,
    ),
    pullFlag: draft.pullFlag,
    exports: exportsIn(folder),
  };
}

function kindText({ kind }: Written): string {
  return kind === null ? "replay" : kind === "queue" ? "queue worker" : "service";
}

function pathArgument(path: string): string {
  return safeText(shellQuote(path.startsWith("-") ? `./${path}` : path));
}

function readLines({ reads }: Written): string[] {
  return labelledLines(reads.map(({ file, key }) => ["read", `${file}, as ${key}`]));
}

/** A line for each scenario. Their export commands are in the files. */
export function summaryLines(all: Written[], folder: string): string[] {
  return [
    paint("bold", `Wrote ${plural(all.length, "scenario")}, with guessed numbers.`),
    "",
    ...tableLines([
      ["Autoscaler", "Modelled as", "File"],
      ...all.map((each) => [each.name, kindText(each), each.file]),
    ]),
    "",
    `Run them: hpa-sim test ${pathArgument(folder)}`,
    ...all.flatMap(readLines),
    ...(all.some(({ exports }) => exports.length > 0)
      ? ["A file with a made-up load ends with the commands that export its real data."]
      : []),
    `This fetches the history of them all: hpa-sim pull MANIFESTS ${uniq(all.map(({ pullFlag }) => pullFlag)).join(" ")}`,
  ];
}

/** What to do next with one scenario. The commands stand at the margin, where they can be pasted. */
export function draftLines(written: Written, stream: NodeJS.WriteStream): string[] {
  const { name, file, mode, exports } = written;
  const what = `a ${mode === "replay" ? "replay" : `closed loop (${kindText(written)})`} for ${name}, with guessed numbers`;
  const opening =
    file === "-"
      ? [paint("bold", safeText(`That is ${what}. Its paths start from this folder.`), stream)]
      : [paint("bold", safeText(`Wrote ${file}: ${what}.`), stream), `Run it: hpa-sim run ${pathArgument(file)}`];
  if (exports.length === 0) {
    const next = file !== "-" && mode !== "replay" && written.reads.some(({ key }) => key.startsWith("observed"));
    return [
      ...opening,
      ...(next ? [`Fit the guesses to the recording: hpa-sim calibrate ${pathArgument(file)}`] : []),
      "",
      ...readLines(written),
    ];
  }
  return [
    ...opening,
    "",
    `This replaces most of the guesses: hpa-sim pull MANIFESTS ${written.pullFlag}`,
    "Or export yesterday's data yourself, and give the files to init beside the manifests.",
    ...(written.pullFlag === PULL_FLAGS.prometheus ? ["Set PROMETHEUS to your server's address first."] : []),
    ...exports.flatMap(({ purpose, command }) => [
      "",
      paint("dim", `# ${safeText(purpose).replaceAll("`", "")}`, stream),
      command,
    ]),
  ];
}
