// A long list of records that resemble each other, in about a twentieth of the memory that they take as objects.
// Each is stored as the bytes of what differs from the one before, so a field that is added needs no code here.

type Fields = Record<string, unknown>;

/** Reading a record unpacks its whole block. */
const BLOCK = 256;
const Tag = { byte: 0, integer: 1, double: 2, known: 3, changed: 4, reshaped: 5, same: 130 } as const;
/** A number within this many whole steps of the one before is stored in its tag, as `same` plus the difference. */
const MOST_STEP = 120;
/** Ends the changed fields of an object, each of which starts with its place among the keys. */
const END = 255;
/** Room for one value, and for the ends of the objects around it. */
const SPARE_BYTES = 64;

export class PackedList<T extends object> {
  length = 0;
  private readonly blocks: DataView[] = [];
  /** Strings, shared objects and empty shapes, each kept once. */
  private readonly known: unknown[] = [];
  private readonly knownAt = new Map<unknown, number>();
  private readonly shapes = new Map<string, Fields>();
  private bytes = new DataView(new ArrayBuffer(4096));
  private used = 0;
  private last: T | undefined;
  private unpacked: { block: number; records: T[] } | undefined;

  /** The values of `sharedKeys` are the same few objects over and over, and come back as those very objects. */
  constructor(private readonly sharedKeys: ReadonlySet<string> = new Set()) {}

  /** The record must not change afterwards. */
  push(record: T): void {
    this.write(record, this.last, false);
    this.last = record;
    this.unpacked = undefined;
    if (++this.length % BLOCK > 0) return;
    this.blocks.push(new DataView(this.bytes.buffer.slice(0, this.used)));
    [this.used, this.last] = [0, undefined];
  }

  at(index: number): T {
    const block = Math.floor(index / BLOCK);
    if (this.unpacked?.block !== block) this.unpacked = { block, records: this.unpack(block) };
    return this.unpacked.records[index % BLOCK];
  }

  /** False if the value is as before. */
  private write(value: unknown, before: unknown, shared: boolean): boolean {
    if (this.used + SPARE_BYTES > this.bytes.byteLength) this.grow();
    if (typeof value === "number") {
      const step = typeof before === "number" ? Math.round(value - before) : Infinity;
      if (Math.abs(step) <= MOST_STEP && Object.is(Number(before) + (step + 0), value)) this.add(Tag.same + step, 0);
      else if (Object.is(value, value & 0xff)) this.bytes.setUint8(this.add(Tag.byte, 1), value);
      else if (Object.is(value, value | 0)) this.bytes.setInt32(this.add(Tag.integer, 4), value);
      else this.bytes.setFloat64(this.add(Tag.double, 8), value);
      return true;
    }
    const keys = shared || typeof value !== "object" || value === null ? undefined : Object.keys(value);
    if (keys && keys.length < END) return this.writeFields(value as Fields, keys, before);
    this.writeKnown(Tag.known, value);
    return true;
  }

  private writeFields(value: Fields, keys: string[], before: unknown): boolean {
    const base =
      hasKeys(before, keys) && Array.isArray(before) === Array.isArray(value) ? before : this.shapeOf(value, keys);
    let changed = base !== before;
    if (changed) this.writeKnown(Tag.reshaped, base);
    else this.add(Tag.changed, 0);
    const [values, earlier] = [Object.values(value), Object.values(base)];
    for (let place = 0; place < keys.length; place++) {
      if (Object.is(values[place], earlier[place])) continue;
      const start = this.used;
      this.add(place, 0);
      if (this.write(values[place], earlier[place], this.sharedKeys.has(keys[place]))) changed = true;
      else this.used = start;
    }
    this.add(END, 0);
    return changed;
  }

  private shapeOf(value: Fields, keys: string[]): Fields {
    const id = `${Array.isArray(value)} ${keys}`;
    const shape = this.shapes.get(id) ?? copyOf(value);
    if (!this.shapes.has(id)) for (const key of keys) shape[key] = undefined;
    this.shapes.set(id, shape);
    return shape;
  }

  private writeKnown(tag: number, value: unknown): void {
    const index = this.knownAt.get(value) ?? this.known.push(value) - 1;
    this.knownAt.set(value, index);
    this.add(tag, 0);
    this.write(index, undefined, false);
  }

  /** Adds a byte, and gives the offset of `size` more after it. */
  private add(byte: number, size: number): number {
    this.bytes.setUint8(this.used, byte);
    this.used += 1 + size;
    return this.used - size;
  }

  private grow(): void {
    const larger = new Uint8Array(2 * this.bytes.byteLength);
    larger.set(new Uint8Array(this.bytes.buffer));
    this.bytes = new DataView(larger.buffer);
  }

  private unpack(block: number): T[] {
    const bytes = this.blocks[block] ?? this.bytes;
    let offset = 0;
    const take = (size: number): number => {
      offset += size;
      return offset - size;
    };
    const read = (before: unknown): unknown => {
      const tag = bytes.getUint8(take(1));
      if (tag >= Tag.same - MOST_STEP) return Number(before) + (tag - Tag.same);
      if (tag === Tag.byte) return bytes.getUint8(take(1));
      if (tag === Tag.integer) return bytes.getInt32(take(4));
      if (tag === Tag.double) return bytes.getFloat64(take(8));
      const base = tag === Tag.changed ? before : this.known[read(undefined) as number];
      if (tag === Tag.known) return base;
      const [value, keys] = [copyOf(base as Fields), Object.keys(base as Fields)];
      for (let place = bytes.getUint8(take(1)); place !== END; place = bytes.getUint8(take(1)))
        value[keys[place]] = read(value[keys[place]]);
      return value;
    };
    const records: T[] = [];
    while (records.length < Math.min(BLOCK, this.length - block * BLOCK)) records.push(read(records.at(-1)) as T);
    return records;
  }
}

function hasKeys(value: unknown, keys: string[]): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const own = Object.keys(value);
  return own.length === keys.length && own.every((key, place) => key === keys[place]);
}

function copyOf(value: Fields): Fields {
  return Array.isArray(value) ? (value.slice() as unknown as Fields) : { ...value };
}

/** An array to read from, whose items are made as they are asked for. It cannot be sent to another thread. */
export function lazyArray<T>(length: number, itemAt: (index: number) => T): T[] {
  const indexOf = (key: string | symbol): number => {
    const index = typeof key === "string" ? Number(key) : -1;
    return index >= 0 && index < length ? index : -1;
  };
  return new Proxy<T[]>([], {
    has: (empty, key) => indexOf(key) >= 0 || key in empty,
    get: (empty, key) => {
      if (key === "length") return length;
      const index = indexOf(key);
      return index >= 0 ? itemAt(index) : Reflect.get(empty, key);
    },
  });
}
