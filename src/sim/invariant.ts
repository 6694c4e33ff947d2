/** Stops the run when something that must always hold does not. That is a bug here, never the user's fault. */
export function invariant(holds: boolean, what: string): asserts holds {
  if (!holds) throw new Error(`Invariant broken: ${what}`);
}

/** A run outgrew a stated limit in a way that its input alone did not show. */
export class LimitExceeded extends Error {
  constructor(
    message: string,
    readonly hint: string,
  ) {
    super(message);
    this.name = "LimitExceeded";
  }
}

export class BacklogExceeded extends LimitExceeded {}
