/** A value that changes in steps, with its extremes and its integral over time. */
export class Level {
  min: number;
  max: number;
  changes = 0;
  private area = 0;
  private sinceSeconds = 0;
  private readonly sums: { level: Level; weight: number }[] = [];

  constructor(public value: number) {
    this.min = value;
    this.max = value;
  }

  set(value: number, nowSeconds: number): void {
    if (value === this.value) return;
    for (const { level, weight } of this.sums) level.add(weight * (value - this.value), nowSeconds);
    this.area = this.integral(nowSeconds);
    this.sinceSeconds = nowSeconds;
    this.value = value;
    this.min = Math.min(this.min, value);
    this.max = Math.max(this.max, value);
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
