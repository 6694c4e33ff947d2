import { dirname, isAbsolute, join } from "node:path";
import type { Diagnostic, Place } from "../../messages/diagnostic.js";
import { Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import type { Field } from "../files/field.js";
import { readTextFile, type TextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { ManifestReader, type ParsedFile, parsedFile } from "../manifest/folder/reader.js";
import { readCounterRates, readEvents, readEventValues, readSamples, readSeries } from "../series/index.js";
import type { EventValues, RecordedSeries, SeriesOptions } from "../series/types.js";
import type { Files, ManifestPath, ReadAs, UsedPart } from "./document.js";

/** Reads each file, and makes each thing from it, once: a sweep resolves one scenario many times, and a folder of scenarios shares its manifests. */
export class DiskFiles implements Files {
  private readonly made = new Map<string, unknown>();

  pathFrom(file: string, path: string): string {
    return path === "-" || isAbsolute(path) ? path : join(dirname(file), path);
  }

  documents(path: string): Field[] {
    return this.once(["yaml", path], () => readYaml(this.text(path)));
  }

  manifests(paths: ManifestPath[], hasAutoscaler: boolean): ReturnType<Files["manifests"]> {
    const first = this.once(["manifests", paths.map(({ path }) => path), hasAutoscaler], () => {
      const problems = new Problems();
      const read = (path: string): ParsedFile => this.once(["parsed", path], () => parsedFile(path));
      const reader = new ManifestReader(problems, { forSimulation: true, hasAutoscaler, read });
      for (const { path, at } of paths) reader.addPath(path, at);
      return { objects: reader.finish(), diagnostics: problems.all, paths };
    });
    // Another scenario may have listed these paths first.
    const own = (at?: Place): Place | undefined => paths[first.paths.findIndex((each) => each.at === at)]?.at ?? at;
    return { objects: first.objects, diagnostics: first.diagnostics.map((each) => ({ ...each, at: own(each.at) })) };
  }

  series(kind: ReadAs, paths: string[], options: SeriesOptions, part?: UsedPart): RecordedSeries {
    return this.once([kind, paths, options, part?.from, part?.to], (): RecordedSeries => {
      const files = paths.map((path) => this.text(path));
      if (kind === "events") return { ...readEvents(files, options), name: "", values: [], stepSeconds: 1 };
      return (kind === "counter" ? readCounterRates : readSeries)(files, options, part?.spanOf);
    });
  }

  column(paths: string[], options: SeriesOptions, column: string, span: Span): EventValues {
    const files = paths.map((path) => this.text(path));
    return this.once(["column", paths, options, column, span], () => readEventValues(files, options, column, span));
  }

  samples(path: string, options: SeriesOptions): ReturnType<Files["samples"]> {
    return this.once(["samples", path, options], () => {
      const warnings: Diagnostic[] = [];
      return { sortedSeconds: readSamples(this.text(path), options, warnings).toSorted((a, b) => a - b), warnings };
    });
  }

  private text(path: string): TextFile {
    return this.once(["text", path], () => readTextFile(path));
  }

  private once<T>(key: unknown, make: () => T): T {
    const id = JSON.stringify(key);
    if (!this.made.has(id)) this.made.set(id, make());
    return this.made.get(id) as T;
  }
}
