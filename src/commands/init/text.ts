// A draft as its file's text, and what `init` prints about it.

import { dirname, join } from "node:path";
import { commentLines, scenarioText } from "../../draft/scenario-text.js";
import { plural } from "../../messages/format.js";
import { safeText, shellQuote } from "../../messages/text.js";
import { tableLines } from "../../output/table.js";
import { paint } from "../../output/terminal.js";
import { commandFor } from "./export-commands.js";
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
}

const PULL = "hpa-sim pull MANIFESTS --prometheus URL";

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
    ...exportsIn(".").flatMap(({ purpose, command }) => ["", purpose, command.replaceAll(" \\\n  ", " ")]),
  ]);
  return {
    name: autoscaler.name,
    file,
    mode,
    kind: mode === "replay" ? null : kind.pulls ? "queue" : "service",
    text: `${scenarioText(entries, { schemaPath, folder, comments })}\n${footer.join("\n")}\n`,
    exports: exportsIn(folder),
  };
}

function kindText({ kind }: Written): string {
  return kind === null ? "replay" : kind === "queue" ? "queue worker" : "service";
}

function pathArgument(path: string): string {
  return safeText(shellQuote(path.startsWith("-") ? `./${path}` : path));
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
    "Each file ends with the commands that export its real data.",
    `If you have Prometheus, this fetches it for all of them: ${PULL}`,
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
  return [
    ...opening,
    "",
    `If you have Prometheus, this replaces most of the guesses: ${PULL}`,
    "Or export yesterday's data yourself. Set PROMETHEUS to your server's address first.",
    ...exports.flatMap(({ purpose, command }) => [
      "",
      paint("dim", `# ${safeText(purpose).replaceAll("`", "")}`, stream),
      command,
    ]),
  ];
}
