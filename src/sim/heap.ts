/** A binary min-heap of integer ids in typed arrays, for the message loop. Unused keys are Infinity. */
export class MinHeap {
  size = 0;
  /** `keys[0]` is the least key, and Infinity when the heap is empty. */
  keys = new Float64Array(16).fill(Infinity);
  private ids = new Int32Array(16);

  push(key: number, id: number): void {
    if (this.size + 2 === this.ids.length) this.grow();
    const { keys, ids } = this;
    let index = this.size++;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (keys[parent] <= key) break;
      keys[index] = keys[parent];
      ids[index] = ids[parent];
      index = parent;
    }
    keys[index] = key;
    ids[index] = id;
  }

  peek(): number {
    return this.ids[0];
  }

  /** Removes the least key, and returns its id. */
  pop(): number {
    const { keys, ids } = this;
    const top = ids[0];
    const size = --this.size;
    const key = keys[size];
    keys[size] = Infinity;
    if (size === 0) return top;
    let index = 0;
    for (let child = 1; child < size; child = 2 * index + 1) {
      // Arithmetic, not a branch: which child is less cannot be predicted.
      child += +(keys[child + 1] < keys[child]);
      if (keys[child] >= key) break;
      keys[index] = keys[child];
      ids[index] = ids[child];
      index = child;
    }
    keys[index] = key;
    ids[index] = ids[size];
    return top;
  }

  private grow(): void {
    const keys = new Float64Array(this.keys.length * 2).fill(Infinity);
    const ids = new Int32Array(keys.length);
    keys.set(this.keys);
    ids.set(this.ids);
    this.keys = keys;
    this.ids = ids;
  }
}
