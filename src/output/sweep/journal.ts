import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Header, readSaved, type SavedPoint, type SavedSweep, savedLine } from "../../analysis/sweep/saved.js";
import { inputError, Problems } from "../../input/diagnostics.js";
import { readTextFile } from "../../input/files.js";
import { checkFiles, saveFiles } from "../folder.js";

export function* savedText({ header, points }: SavedSweep): Generator<string> {
  for (const entry of [header, ...points]) yield savedLine(entry);
}

/** Keeps each point as it finishes, beside the last whole sweep, which an interrupted one thus leaves as it was. */
export class Journal {
  private constructor(
    private readonly folder: string,
    private readonly file: string,
    private readonly header: Header,
    readonly earlier: SavedPoint[],
  ) {}

  static async open(folder: string, file: string, header: Header, fresh = false): Promise<Journal> {
    const unfinished = `${file}.unfinished`;
    checkFiles(folder, [file, unfinished]);
    const read = (path: string): SavedPoint[] =>
      (!fresh && existsSync(path) && new Problems().attempt(() => readSaved(readTextFile(path)).points)) || [];
    const points = read(join(folder, unfinished));
    // Written anew, so that no line is added to one that was cut short.
    await saveFiles(folder, { [unfinished]: savedText({ header, points }) });
    return new Journal(folder, file, header, [...read(join(folder, file)), ...points]);
  }

  private get path(): string {
    return join(this.folder, `${this.file}.unfinished`);
  }

  add(point: SavedPoint): void {
    try {
      appendFileSync(this.path, savedLine(point));
    } catch (error) {
      const message = `Cannot write to ${this.path}: ${(error as NodeJS.ErrnoException).code}.`;
      throw inputError("cannot-write", message, "Make room, and run it again: the finished points are kept.");
    }
  }

  async save(points: SavedPoint[]): Promise<void> {
    await saveFiles(this.folder, { [this.file]: savedText({ header: this.header, points }) });
  }

  close(): void {
    rmSync(this.path, { force: true });
  }
}
