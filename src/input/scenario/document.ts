// What `resolve` works from. Nothing here, and nothing that `resolve` imports, touches a disk.
import type { Diagnostic, Place } from "../../messages/diagnostic.js";
import type { Span } from "../../sim/span.js";
import type { Field } from "../files/field.js";
import type { KubeObject } from "../manifest/objects.js";
import type { EventValues, RecordedSeries, SeriesOptions, SpanOf } from "../series/types.js";

export interface ScenarioDocument {
  /** With whatever it extends merged in. */
  root: Field;
  /** The scenario's own file, and then those that it extends. None if it is not a file. */
  paths: string[];
  /** The name that it has unless it states one. */
  defaultName?: string;
  files: Files;
}

/** The files that a scenario names, already made into data. Each method throws an InputError for what cannot be read. */
export interface Files {
  /** A path that stands in a file, as a path from where the user stands. */
  pathFrom(file: string, path: string): string;
  /** The objects in files and folders. It throws nothing: what is wrong or was skipped comes with them. */
  manifests(paths: ManifestPath[], hasAutoscaler: boolean): { objects: KubeObject[]; diagnostics: Diagnostic[] };
  series(kind: ReadAs, paths: string[], options: SeriesOptions, part?: UsedPart): RecordedSeries;
  column(paths: string[], options: SeriesOptions, column: string, span: Span): EventValues;
  samples(path: string, options: SeriesOptions): { sortedSeconds: number[]; warnings: Diagnostic[] };
}

/** A term's `from` and `to`, and the span that they come to. Warnings are about that span only. */
export interface UsedPart {
  from?: string;
  to?: string;
  spanOf: SpanOf;
}

export interface ManifestPath {
  path: string;
  /** Where the scenario lists it. */
  at?: Place;
}

export type ReadAs = "values" | "counter" | "events";
