import { readdirSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { attempt } from "es-toolkit";
import { globSync } from "tinyglobby";

export function isFolder(path: string): boolean {
  try {
    return path !== "-" && statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The YAML files in and below a folder, in order of name. Any other path is returned as it is. */
export function yamlFilesIn(path: string, withJson = false): string[] {
  return filesIn(path, withJson ? /\.(ya?ml|json)$/i : /\.ya?ml$/i);
}

/** The same for the files whose names match. A folder that cannot be listed is returned too, for its reader to report. */
export function filesIn(path: string, names: RegExp): string[] {
  if (!isFolder(path)) return [path];
  const unlisted: string[] = [];
  // The library would pass over such a folder in silence.
  const list = (...given: Parameters<typeof readdirSync>): unknown[] => {
    const [error, entries] = attempt(() => readdirSync(...given));
    if (error) unlisted.push(relative(path, String(given[0])));
    return entries ?? [];
  };
  const fs = { readdirSync: list as typeof readdirSync };
  const found = globSync("**", { cwd: path, ignore: "**/node_modules", fs }).filter((file) =>
    names.test(basename(file)),
  );
  return [...found, ...unlisted].sort().map((file) => join(path, file));
}
