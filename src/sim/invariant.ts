/** Stops the run when something that must always hold does not. That is a bug here, never the user's fault. */
export function invariant(holds: boolean, what: string): asserts holds {
  if (!holds) throw new Error(`Invariant broken: ${what}`);
}
