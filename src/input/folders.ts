import { readdirSync, statSync } from "node:fs";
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
  if (!isFolder(path)) return [path];
  const entries = readdirSync(path, { withFileTypes: true }).filter(
    ({ name }) => !name.startsWith(".") && name !== "node_modules",
  );
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      if (entry.isDirectory()) return yamlFilesIn(join(path, entry.name), withJson);
      return (withJson ? /\.(ya?ml|json)$/i : /\.ya?ml$/i).test(entry.name) ? [join(path, entry.name)] : [];
    });
}
