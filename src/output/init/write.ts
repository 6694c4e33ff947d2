import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type InputError, inputError, Problems } from "../../input/diagnostics.js";
import { paint, safeText, shellQuote } from "../terminal.js";
import type { Draft } from "./index.js";

/** Writes nothing if any of the files is there already. */
export function writeDrafts(drafts: Draft[]): void {
  const problems = new Problems();
  for (const { file } of drafts)
    problems.attempt(() =>
      guarded(file, () => {
        if (lstatSync(file, { throwIfNoEntry: false })) throw exists(file);
      }),
    );
  problems.throwIfErrors();
  for (const { file, text } of drafts)
    guarded(file, () => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx" });
    });
}

function guarded(file: string, step: () => void): void {
  try {
    step();
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    // Half a scenario might still run.
    if (syscall === "write") rmSync(file, { force: true });
    throw code === "EEXIST" && syscall === "open"
      ? exists(file)
      : inputError("cannot-write", `Cannot write ${file}: ${code}.`, "Choose another place with --out FILE.");
  }
}

function exists(file: string): InputError {
  const hint = "Remove it, choose another name with --out FILE, or print the scenario with --out -.";
  return inputError("file-exists", `${file} is there already, and init never overwrites.`, hint);
}

/** What to do next. The commands stand at the margin, where they can be pasted. */
export function draftLines({ name, file, mode, exports }: Draft, stream: NodeJS.WriteStream): string[] {
  const what = `a ${mode === "replay" ? "replay" : "closed loop"} for ${name}, on guessed numbers`;
  const path = shellQuote(file.startsWith("-") ? `./${file}` : file);
  const opening =
    file === "-"
      ? [paint("bold", safeText(`That is ${what}. Its paths start from this folder.`), stream)]
      : [paint("bold", safeText(`Wrote ${file}: ${what}.`), stream), safeText(`Run it: hpa-sim run ${path}`)];
  const server = exports.some(({ command }) => command.includes("$PROMETHEUS"))
    ? " Set PROMETHEUS to your server's address first."
    : "";
  return [
    ...opening,
    "",
    `To replace the guesses, export yesterday's data.${server}`,
    ...exports.flatMap(({ purpose, command }) => [
      "",
      paint("dim", `# ${safeText(purpose).replaceAll("`", "")}`, stream),
      command,
    ]),
  ];
}
