/** The most that one run holds. Each lies far above ordinary use, and is refused before it exhausts the machine. */
export const RUN_LIMITS = {
  livePods: 20_000,
  podsStarted: 5_000_000,
  backlog: 50_000_000,
  held: 5_000_000,
} as const;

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

export class ExactTooLarge extends LimitExceeded {}
