import { stringify, type ToStringOptions } from "yaml";

/** Data as YAML that kubectl reads in the same way: it takes an unquoted `no` or `on` for a boolean. */
export function yamlText(value: unknown, layout: ToStringOptions = {}): string {
  return stringify(value, { compat: "yaml-1.1", lineWidth: 0, aliasDuplicateObjects: false, ...layout });
}
