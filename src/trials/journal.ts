// A saved sweep or scan: one line of JSON for its header, and one for each part. The parts can be split among machines,
// and each is kept as it finishes, beside the last whole file, which an interrupted command thus leaves as it was.

import { appendFileSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "es-toolkit";
import pMap from "p-map";
import writeFileAtomic from "write-file-atomic";
import type { ZodType } from "zod";
import { headOf } from "../input/files/head.js";
import { readTextFile, type TextFile } from "../input/files/text.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { cannotReplace, writeError } from "../messages/files.js";
import { plural } from "../messages/format.js";
import { InputError, inputError, Problems } from "../messages/problems.js";

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

export interface JournalHeader {
  format: string;
  version: number;
  /** The same for all shards of one whole, and for no other. */
  id: string;
}

export interface JournalFormat<Header extends JournalHeader, Part> {
  command: "sweep" | "scan";
  /** Every later release must read it. */
  version: number;
  header: ZodType;
  part: ZodType;
  /** For messages: what one part is, and what makes two wholes differ. */
  unit: string;
  inputs: string;
  /** Those of all the parts of the whole, in order. */
  keysOf: (header: Header) => (string | number)[];
  keyOf: (part: Part) => string | number;
}

export interface Saved<Header, Part> {
  header: Header;
  parts: Part[];
}

/** It goes by its first line, for no list of checksums names it: shards write theirs side by side, at once. */
export function isJournalOf(command: string, text: string): boolean {
  return text.startsWith(`{"format":"hpa-sim-${command}",`);
}

/** A line that was cut short or damaged is left out, so its part counts as not yet done. */
function readJournal<H extends JournalHeader, P>(format: JournalFormat<H, P>, { name, text }: TextFile): Saved<H, P> {
  const { command } = format;
  const [header, ...lines] = text.split("\n").map((line) => attempt(() => JSON.parse(line))[1]);
  const isOurs = header?.format === `hpa-sim-${command}`;
  if (isOurs && header.version > format.version) {
    const message = `${name} is a saved ${command} of format ${header.version}, and this release reads up to ${format.version}.`;
    throw inputError("newer-format", message, "Upgrade hpa-sim.");
  }
  if (!isOurs || !format.header.safeParse(header).success)
    throw inputError(
      `not-a-${command}`,
      `${name} is not a saved ${command}.`,
      `Give only the ${command}*.jsonl files that \`${command}\` wrote.`,
    );
  return { header, parts: lines.filter((line) => format.part.safeParse(line).success) };
}

/** Joins shards. It refuses those of different wholes, and a whole that lacks a part. */
export function mergeJournals<H extends JournalHeader, P>(
  format: JournalFormat<H, P>,
  files: TextFile[],
): Saved<H, { file: TextFile; part: P }> {
  const { command, unit, inputs, keyOf, keysOf } = format;
  const shards = files.map((file) => readJournal(format, file));
  const [{ header }] = shards;
  const stranger = shards.findIndex((shard) => shard.header.id !== header.id);
  if (stranger >= 0)
    throw inputError(
      `different-${command}s`,
      `${files[0].name} and ${files[stranger].name} are not parts of one ${command}: their ${inputs} differ.`,
      `Remove what an earlier ${command} left, or run the odd shard again.`,
    );
  const found = new Map(
    shards.flatMap(({ parts }, index) => parts.map((part) => [keyOf(part), { file: files[index], part }])),
  );
  const wanted = keysOf(header);
  const missing = wanted.filter((key) => !found.has(key));
  if (missing.length > 0)
    throw inputError(
      `incomplete-${command}`,
      `${missing.length} of the ${command}'s ${wanted.length} ${unit}s are missing: ${missing.slice(0, 8).join(", ")}${missing.length > 8 ? ", ..." : ""}.`,
      "Give every shard's file. A shard that was stopped goes on where it was when you run it again.",
    );
  return { header, parts: wanted.flatMap((key) => found.get(key) ?? []) };
}

export class Journal<Header extends JournalHeader, Part> {
  readonly file: string;
  /** The parts of the last whole run, and those of one that was stopped since. */
  readonly finished: Part[];
  readonly unfinished: Part[];
  /** Whether the stopped one had this header. Another's parts must not stand under it. */
  private readonly continues: boolean;
  private done = 0;
  private reused = 0;

  /** Refuses if a file of the user's is in the way. */
  constructor(
    private readonly format: JournalFormat<Header, Part>,
    readonly folder: string,
    private readonly header: Header,
    private readonly options: { shard?: Shard; fresh?: boolean } = {},
  ) {
    const { shard } = options;
    this.file = `${format.command}${shard ? `-${shard.index}-of-${shard.count}` : ""}.jsonl`;
    this.finished = this.savedIn(this.file)?.parts ?? [];
    const stopped = this.savedIn(`${this.file}.unfinished`);
    this.unfinished = stopped?.parts ?? [];
    this.continues = stopped?.header.id === header.id;
  }

  /** Neighbours cost about the same, so dealing them out in turn gives even shards. */
  inShard<Item>(items: Item[]): Item[] {
    const { index, count } = this.options.shard ?? { index: 1, count: 1 };
    return items.filter((_, place) => place % count === index - 1);
  }

  /** Gives each item its part, an `earlier` one or else what `work` makes, and saves them all in order. */
  async fill<Item>(
    items: Item[],
    concurrency: number,
    prepare: (item: Item) => { earlier?: Part; work: () => Promise<Part> },
  ): Promise<Part[]> {
    const path = join(this.folder, `${this.file}.unfinished`);
    // Written anew, so that no line is added to one that was cut short.
    await this.save(this.continues ? this.unfinished : [], path);
    const partOf = async (item: Item): Promise<Part> => {
      const { earlier, work } = prepare(item);
      const part = earlier ?? (await work());
      try {
        if (!earlier || !this.continues) appendFileSync(path, lineOf(part));
      } catch (error) {
        throw writeError(path, error);
      }
      this.done++;
      if (earlier) this.reused++;
      return part;
    };
    const parts = await pMap(items, partOf, { concurrency });
    await this.save(parts);
    rmSync(path, { force: true });
    return parts;
  }

  async save(parts: Part[], path = join(this.folder, this.file)): Promise<void> {
    try {
      mkdirSync(this.folder, { recursive: true });
      await writeFileAtomic(path, [this.header, ...parts].map(lineOf).join(""));
    } catch (error) {
      throw writeError(path, error);
    }
  }

  /** A note, if any part was not made anew. */
  get notes(): Diagnostic[] {
    const { command, unit } = this.format;
    const message = `${this.reused} of ${plural(this.done, unit)} came from an earlier ${command} with the same inputs.`;
    return this.reused > 0
      ? [{ severity: "note", code: "resumed", message, hint: "--fresh does them all again." }]
      : [];
  }

  readonly whenStopped = (): Pick<Diagnostic, "message" | "hint"> => ({
    message: `The ${this.format.command} was stopped with ${plural(this.done, this.format.unit)} finished and saved.`,
    hint: `Run the same command again${this.options.fresh ? ", without --fresh," : ""} to resume it.`,
  });

  private savedIn(file: string): Saved<Header, Part> | undefined {
    const path = join(this.folder, file);
    const stats = attempt(() => lstatSync(path))[1];
    if (!stats) return undefined;
    if (!stats.isFile() || !isJournalOf(this.format.command, headOf(path, 100)))
      throw new InputError([
        cannotReplace(path, stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "foreign"),
      ]);
    return this.options.fresh ? undefined : new Problems().attempt(() => readJournal(this.format, readTextFile(path)));
  }
}

function lineOf(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}
