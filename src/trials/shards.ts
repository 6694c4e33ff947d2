// What a sweep and a scan share, so that either can be split among machines, saved, and joined again.

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

/** Neighbours cost about the same, so dealing them out in turn gives even shards. */
export function inShard<T>(items: T[], { index, count }: Shard = { index: 1, count: 1 }): T[] {
  return items.filter((_, place) => place % count === index - 1);
}

/** A line of a saved file. Undefined if it was cut short or damaged. */
export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
