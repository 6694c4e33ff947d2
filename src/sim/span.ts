/** A length of time between two moments. */
export interface Span {
  fromSeconds: number;
  toSeconds: number;
}

export function lengthOf({ fromSeconds, toSeconds }: Span): number {
  return toSeconds - fromSeconds;
}

/** In seconds. */
export const DAY = 86_400;
