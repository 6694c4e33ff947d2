#!/usr/bin/env node
import { CommanderError } from "commander";
import { VERSION } from "../engine/version.js";
import { withoutCredentials } from "../input/manifest/credentials.js";
import { InputError } from "../messages/problems.js";
import { safeText, shellQuote } from "../messages/text.js";
import { LimitExceeded } from "../models/limits.js";
import { printDiagnostics } from "../output/terminal.js";
import { createProgram } from "./program.js";

const MOST_ERRORS_SHOWN = 50;

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof InputError) {
    const { diagnostics } = error;
    printDiagnostics(diagnostics.slice(0, MOST_ERRORS_SHOWN));
    if (diagnostics.length > MOST_ERRORS_SHOWN)
      process.stderr.write(`... and ${diagnostics.length - MOST_ERRORS_SHOWN} more.\n`);
    return 2;
  }
  if (error instanceof LimitExceeded) {
    printDiagnostics([{ severity: "error", code: "limit", message: error.message, hint: error.hint }]);
    return 2;
  }
  const replay = ["hpa-sim", ...process.argv.slice(2)]
    .map((word) => shellQuote(withoutCredentials("", word)))
    .join(" ");
  const trace = String(error instanceof Error ? error.stack : error).split("\n");
  const lines = [
    `This is a bug in hpa-sim ${VERSION} on Node ${process.versions.node}, not a fault in your input.`,
    "Please report it, with the files that this command reads; it replays the bug:",
    `  ${replay}`,
    "",
    ...trace,
  ];
  process.stderr.write(`${lines.map(safeText).join("\n")}\n`);
  return 3;
}

for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", ({ code }: NodeJS.ErrnoException) => {
    // A reader such as `head` has seen enough. The files are still written, and the exit code still counts.
    if (code === "EPIPE" || code === "ERR_STREAM_DESTROYED") return;
    process.exitCode = 2;
    if (stream === process.stdout) process.stderr.write(`Cannot write to standard output: ${code}.\n`);
  });
}

try {
  await (await createProgram(process.argv[2])).parseAsync();
} catch (error) {
  process.exitCode = exitCodeFor(error);
}
