import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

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
  let entries: Dirent[];
  try {
    if (!isFolder(path)) return [path];
    entries = readdirSync(path, { withFileTypes: true });
  } catch {
    return [path];
  }
  return entries
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      if (entry.isDirectory()) return filesIn(join(path, entry.name), names);
      return names.test(entry.name) ? [join(path, entry.name)] : [];
    });
}
