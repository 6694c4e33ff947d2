/** The package's version. The engine reads no file, so a test keeps it equal to package.json. */
export const VERSION = "0.2.0";

export interface Versions {
  hpaSim: string;
  /** Null for the newest rules. */
  kubernetes: string | null;
}

export function versionsOf({ cluster: { minor } }: { cluster: { minor?: number } }): Versions {
  return { hpaSim: VERSION, kubernetes: minor === undefined ? null : `1.${minor}` };
}
