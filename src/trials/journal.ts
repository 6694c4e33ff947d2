// Keeps each part of a sweep or a scan as it finishes, beside the last whole one, which an interrupted run thus leaves as it was.
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readTextFile, type TextFile } from "../input/files/text.js";
import { inputError, Problems } from "../messages/problems.js";
import { checkFiles, saveFiles } from "../output/files/folder.js";

/** A line of JSON for the header, and one for each part. */
export function* journalText(header: object, parts: object[]): Generator<string> {
  for (const line of [header, ...parts]) yield lineOf(line);
}

function lineOf(value: object): string {
  return `${JSON.stringify(value)}\n`;
}

export class Journal<Part extends object> {
  private constructor(
    private readonly folder: string,
    private readonly file: string,
    private readonly header: object,
    /** The parts of the last whole run, and those of one that was stopped since. */
    readonly finished: Part[],
    readonly unfinished: Part[],
  ) {}

  /** `partsIn` throws an InputError for a file that it cannot read, which then counts as empty. */
  static async open<Part extends object>(
    folder: string,
    file: string,
    header: object,
    partsIn: (file: TextFile) => Part[],
    fresh = false,
  ): Promise<Journal<Part>> {
    const unfinished = `${file}.unfinished`;
    checkFiles(folder, [file, unfinished]);
    const read = (path: string): Part[] =>
      (!fresh && existsSync(path) && new Problems().attempt(() => partsIn(readTextFile(path)))) || [];
    const parts = read(join(folder, unfinished));
    // Written anew, so that no line is added to one that was cut short.
    await saveFiles(folder, { [unfinished]: journalText(header, parts) });
    return new Journal(folder, file, header, read(join(folder, file)), parts);
  }

  private get path(): string {
    return join(this.folder, `${this.file}.unfinished`);
  }

  add(part: Part): void {
    try {
      appendFileSync(this.path, lineOf(part));
    } catch (error) {
      const message = `Cannot write to ${this.path}: ${(error as NodeJS.ErrnoException).code}.`;
      throw inputError("cannot-write", message, "Make room, and run it again. What was finished is kept.");
    }
  }

  async save(parts: Part[]): Promise<void> {
    await saveFiles(this.folder, { [this.file]: journalText(this.header, parts) });
  }

  close(): void {
    rmSync(this.path, { force: true });
  }
}
