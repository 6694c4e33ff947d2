import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { type InputError, inputError } from "../../messages/problems.js";
import { LIMITS } from "../limits.js";
import { noteRead } from "./files-read.js";

/** A user's file as text, with the name to show in messages. */
export interface TextFile {
  name: string;
  text: string;
}

let standardInput: TextFile | undefined;

/** Reads a file, or standard input for `-`: unpacked if gzipped, in any usual encoding, without its BOM. */
export function readTextFile(path: string): TextFile {
  noteRead(path);
  if (path !== "-") return toText(path, readBytes(path));
  // It can be read only once, yet many scenarios may ask for it.
  standardInput ??= toText("<stdin>", readBytes(path));
  return standardInput;
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

function readBytes(path: string): Buffer {
  let descriptor = 0;
  try {
    if (path !== "-") descriptor = openSync(path, "r");
    const { size } = fstatSync(descriptor);
    if (size > LIMITS.fileBytes) throw tooLarge(path);
    return drain(descriptor, path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const hint = "Check the path. In a scenario, paths are relative to the scenario file.";
    throw inputError("unreadable-file", `Cannot read ${path}: ${REASONS[code] ?? code}.`, hint);
  } finally {
    if (descriptor !== 0) closeSync(descriptor);
  }
}

// Pipes and devices state no size, so the limit is checked as the bytes come.
function drain(descriptor: number, path: string): Buffer {
  const chunks: Buffer[] = [];
  const chunk = Buffer.allocUnsafe(1 << 20);
  for (let total = 0; total <= LIMITS.fileBytes; ) {
    const count = readWaiting(descriptor, chunk);
    if (count === 0) return Buffer.concat(chunks);
    chunks.push(Buffer.from(chunk.subarray(0, count)));
    total += count;
  }
  throw tooLarge(path);
}

// A non-blocking pipe answers EAGAIN while its writer, say `helm template`, is still at work.
function readWaiting(descriptor: number, chunk: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, chunk);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

function tooLarge(name: string): InputError {
  const message = `${name} is larger than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB.`;
  return inputError("limit", message, "Export a shorter range or a coarser step.");
}

function toText(name: string, bytes: Buffer): TextFile {
  return { name, text: decode(name, bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzip(name, bytes) : bytes) };
}

function gunzip(name: string, bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.fileBytes });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(`${name}, unpacked,`);
    throw inputError("unreadable-file", `${name} is gzipped, but damaged or cut short.`, "Export or copy it again.");
  }
}

const ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"];

function decode(name: string, bytes: Buffer): string {
  const { encoding, mimeType } = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: LIMITS.fileBytes });
  const text = iconv.decode(bytes, encoding ?? "utf-8");
  if (encoding || !text.includes("\0")) return text;
  const hint =
    "If it is a workbook, save the sheet as CSV. If it is an archive, unpack it. If it is text, save it as UTF-8.";
  throw inputError("unknown-format", `This is not a text file: its type is ${mimeType}.`, hint, { file: name });
}
