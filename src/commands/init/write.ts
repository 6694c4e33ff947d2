import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { writeError } from "../../messages/files.js";
import { type InputError, inputError, Problems } from "../../messages/problems.js";

/** Writes nothing if any of the files is there already. */
export function writeDrafts(drafts: { file: string; text: string }[]): void {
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
    throw code === "EEXIST" && syscall === "open" ? exists(file) : writeError(file, error);
  }
}

function exists(file: string): InputError {
  const hint = "Remove it, choose another name or folder with --out, or print the scenario with --out -.";
  return inputError("file-exists", `${file} already exists, and init never overwrites.`, hint);
}
