/** A first-in, first-out line of numbers in a typed array that grows as needed. */
export class Ring {
  size = 0;
  private head = 0;
  private mask = 63;
  private items = new Float64Array(64);

  push(value: number): void {
    if (this.size > this.mask) this.grow();
    this.items[(this.head + this.size++) & this.mask] = value;
  }

  first(): number {
    return this.items[this.head];
  }

  shift(): number {
    const value = this.items[this.head];
    this.head = (this.head + 1) & this.mask;
    this.size--;
    return value;
  }

  private grow(): void {
    const items = new Float64Array(this.items.length * 2);
    items.set(this.items.subarray(this.head));
    items.set(this.items.subarray(0, this.head), this.items.length - this.head);
    this.items = items;
    this.head = 0;
    this.mask = items.length - 1;
  }
}
