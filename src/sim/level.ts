/** A value that changes in steps, with its extremes and its integral over time. */
export class Level {
  changes = 0;
  private least: number;
  private most: number;
  private area = 0;
  private sinceSeconds = 0;
  private readonly sums: { level: Level; weight: number }[] = [];

  /** A sum whose parts change at one instant passes through values that never were. `lastingOnly` leaves them out. */
  constructor(
    public value: number,
    private readonly lastingOnly = false,
  ) {
    this.least = value;
    this.most = value;
  }

  get min(): number {
    return Math.min(this.least, this.value);
  }

  get max(): number {
    return Math.max(this.most, this.value);
  }

  set(value: number, nowSeconds: number): void {
    if (value === this.value) return;
    for (const { level, weight } of this.sums) level.add(weight * (value - this.value), nowSeconds);
    if (!this.lastingOnly || nowSeconds > this.sinceSeconds) {
      this.least = this.min;
      this.most = this.max;
    }
    this.area = this.integral(nowSeconds);
    this.sinceSeconds = nowSeconds;
    this.value = value;
    this.changes++;
  }

  /** From now on, passes each change to a weighted sum of levels. */
  feed(level: Level, weight: number): void {
    this.sums.push({ level, weight });
  }

  add(amount: number, nowSeconds: number): void {
    this.set(this.value + amount, nowSeconds);
  }

  integral(nowSeconds: number): number {
    return this.area + this.value * (nowSeconds - this.sinceSeconds);
  }
}
