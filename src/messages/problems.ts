import { uniqBy } from "es-toolkit";
import { distance } from "fastest-levenshtein";
import type { Diagnostic, Place } from "./diagnostic.js";

/** Bad input or usage. It carries every problem that was found, each with its place and its fix. */
export class InputError extends Error {
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(oneLine).join("\n"));
    this.name = "InputError";
    this.diagnostics = diagnostics;
  }
}

export function inputError(code: string, message: string, hint?: string, at?: Place): InputError {
  return new InputError([{ severity: "error", code, message, hint, at }]);
}

export function formatPlace({ file, line, column }: Place): string {
  return [file, line, line && column].filter(Boolean).join(":");
}

function oneLine({ at, message, hint }: Diagnostic): string {
  return `${at ? `${formatPlace(at)}: ` : ""}${message}${hint ? ` ${hint}` : ""}`;
}

/** Collects problems, so that the user sees them all at once. */
export class Problems {
  readonly all: Diagnostic[] = [];
  private readonly seen = new Set<string>();

  get errors(): Diagnostic[] {
    return this.all.filter(({ severity }) => severity === "error");
  }

  add(...diagnostics: Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      const key = oneLine(diagnostic);
      if (!this.seen.has(key)) this.all.push(diagnostic);
      this.seen.add(key);
    }
  }

  error(code: string, message: string, hint?: string, at?: Place): void {
    this.add({ severity: "error", code, message, hint, at });
  }

  warn(code: string, message: string, hint?: string, at?: Place): void {
    this.add({ severity: "warning", code, message, hint, at });
  }

  note(code: string, message: string, hint?: string, at?: Place): void {
    this.add({ severity: "note", code, message, hint, at });
  }

  /** Runs a step that may throw an InputError, and keeps its problems. Those with no place get `at`. */
  attempt<T>(step: () => T, at?: Place): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(...error.diagnostics.map((diagnostic) => ({ ...diagnostic, at: diagnostic.at ?? at })));
      return undefined;
    }
  }

  throwIfErrors(): void {
    if (this.errors.length > 0) throw new InputError(this.errors);
  }
}

/** The one of `known` that `name` looks like a misspelling of, if any. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const gaps = known.map((candidate) => distance(name.toLowerCase(), candidate.toLowerCase()));
  const least = Math.min(...gaps);
  return least <= Math.max(2, name.length / 3) ? known[gaps.indexOf(least)] : undefined;
}

/** A hint for a name that is not among `known`: the nearest one, or else the list. */
export function didYouMean(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  if (nearest !== undefined) return `Did you mean "${nearest}"?`;
  if (known.length === 0) return "There are none to choose from.";
  return `Choose from: ${known.slice(0, 40).join(", ")}${known.length > 40 ? ", ..." : ""}.`;
}

/** For `catch`: bad input becomes a value, and a bug is thrown on. */
export function asInputError(error: unknown): InputError {
  if (error instanceof InputError) return error;
  throw error;
}

export function firstOfEachCode(diagnostics: Diagnostic[]): Diagnostic[] {
  return uniqBy(diagnostics, ({ code }) => code);
}
