import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Header, readSaved, type SavedPoint, type SavedSweep, savedLine } from "../../analysis/sweep/saved.js";
import { inputError, Problems } from "../../input/diagnostics.js";
import { readTextFile } from "../../input/files.js";
import { writeFolder } from "../folder.js";

export function* savedText({ header, points }: SavedSweep): Generator<string> {
  for (const entry of [header, ...points]) yield savedLine(entry);
}

/** Keeps each point as it finishes, beside the last whole sweep, which an interrupted one thus leaves as it was. */
export class Journal {
  readonly earlier: SavedPoint[];
  private readonly path: string;

  constructor(
    private readonly folder: string,
    private readonly file: string,
    private readonly header: Header,
    fresh = false,
  ) {
    const unfinished = `${file}.unfinished`;
    this.path = join(folder, unfinished);
    const read = (path: string): SavedPoint[] =>
      (!fresh && existsSync(path) && new Problems().attempt(() => readSaved(readTextFile(path)).points)) || [];
    const points = read(this.path);
    this.earlier = [...read(join(folder, file)), ...points];
    // Written anew, so that no line is added to one that was cut short.
    writeFolder(folder, { [unfinished]: savedText({ header, points }) });
  }

  add(point: SavedPoint): void {
    try {
      appendFileSync(this.path, savedLine(point));
    } catch (error) {
      const message = `Cannot write to ${this.path}: ${(error as NodeJS.ErrnoException).code}.`;
      throw inputError("cannot-write", message, "Make room, and run it again: the finished points are kept.");
    }
  }

  save(points: SavedPoint[]): void {
    writeFolder(this.folder, { [this.file]: savedText({ header: this.header, points }) });
  }

  close(): void {
    rmSync(this.path, { force: true });
  }
}
