import { MinHeap } from "./heap.js";

const BUCKETS = 8192;
const WORDS = BUCKETS / 32;
/** Entry 0 ends every list. Its key is Infinity, so no walk needs a test of its own for the end. */
const END = 0;
const LONGEST_WALK = 8;
const ALL_UNUSED = new Int32Array(BUCKETS).map((_, entry) => (entry + 1) % BUCKETS);

/**
 * Integer ids in order of time, for the message loop. Most go into a wheel of narrow buckets, where adding and taking
 * cost the same however many there are. One that is too far off, or whose bucket is crowded, goes into a heap.
 */
export class Calendar {
  /** The least key, or Infinity. */
  firstKey = Infinity;
  /** How far `now` may run ahead of the keys that are still to be taken. */
  readonly lead: number;
  private readonly heap = new MinHeap();
  private readonly heads = new Int32Array(BUCKETS);
  /** A bit for each bucket that holds something. */
  private readonly filled = new Int32Array(WORDS);
  private readonly keys = new Float64Array(BUCKETS).fill(Infinity);
  private readonly ids = new Int32Array(BUCKETS);
  private readonly next = ALL_UNUSED.slice();
  private unused = 1;
  private inWheel = 0;
  private wheelKey = Infinity;
  private wheelBucket = 0;
  private readonly bucketsPerUnit: number;

  /** `reach` is how far ahead the wheel sees. */
  constructor(private readonly reach: number) {
    this.lead = reach / 8;
    this.bucketsPerUnit = (BUCKETS - 2) / (reach + this.lead);
  }

  /** Adds an id at `now + delay`. `now` never goes back, and passes the least key by `lead` at most. */
  add(now: number, delay: number, id: number): void {
    const key = now + delay;
    if (!(delay < this.reach && this.addToWheel(key, id))) this.heap.push(key, id);
    if (key < this.firstKey) this.firstKey = key;
  }

  /** Removes the least key, and returns its id. */
  take(): number {
    const id = this.wheelKey === this.firstKey ? this.takeFromWheel() : this.heap.pop();
    this.firstKey = this.wheelKey;
    if (this.heap.keys[0] < this.firstKey) this.firstKey = this.heap.keys[0];
    return id;
  }

  private addToWheel(key: number, id: number): boolean {
    const { keys, next, heads } = this;
    const entry = this.unused;
    if (entry === END) return false;
    const bucket = (key * this.bucketsPerUnit) & (BUCKETS - 1);
    let before = END;
    let after = heads[bucket];
    for (let steps = 0; keys[after] < key; after = next[after]) {
      if (++steps > LONGEST_WALK) return false;
      before = after;
    }
    this.unused = next[entry];
    this.inWheel++;
    keys[entry] = key;
    next[entry] = after;
    this.ids[entry] = id;
    if (before === END) heads[bucket] = entry;
    else next[before] = entry;
    this.filled[bucket >> 5] |= 1 << bucket;
    if (key < this.wheelKey) {
      this.wheelKey = key;
      this.wheelBucket = bucket;
    }
    return true;
  }

  private takeFromWheel(): number {
    const { next, heads, filled } = this;
    const bucket = this.wheelBucket;
    const entry = heads[bucket];
    const after = next[entry];
    heads[bucket] = after;
    next[entry] = this.unused;
    this.unused = entry;
    let word = bucket >> 5;
    filled[word] ^= +(after === END) << bucket;
    if (--this.inWheel === 0) {
      this.wheelKey = Infinity;
    } else {
      let bits = filled[word] & (-1 << bucket);
      while (bits === 0) {
        word = (word + 1) & (WORDS - 1);
        bits = filled[word];
      }
      this.wheelBucket = (word << 5) + 31 - Math.clz32(bits & -bits);
      this.wheelKey = this.keys[heads[this.wheelBucket]];
    }
    return this.ids[entry];
  }
}
