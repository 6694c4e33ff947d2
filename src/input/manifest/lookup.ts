/** Values filed under a key and a namespace. A manifest with no namespace goes wherever it is applied, so it matches any. */
export class Lookup<T> {
  private readonly everywhere = new Map<string, T[]>();
  private readonly byNamespace = new Map<string, T[]>();
  private readonly found = new Map<string, T[]>();
  private readonly order = new Map<T, number>();

  add(key: string, namespace: string | undefined, value: T): void {
    if (!this.order.has(value)) this.order.set(value, this.order.size);
    append(this.everywhere, key, value);
    append(this.byNamespace, `${namespace ?? ""}/${key}`, value);
  }

  /** In the order in which they were added. Ask only once all are in. */
  get(key: string, namespace?: string): readonly T[] {
    if (!namespace) return this.everywhere.get(key) ?? [];
    return remembered(this.found, `${namespace}/${key}`, () =>
      [namespace, ""]
        .flatMap((each) => this.byNamespace.get(`${each}/${key}`) ?? [])
        .sort((a, b) => (this.order.get(a) ?? 0) - (this.order.get(b) ?? 0)),
    );
  }
}

export function append<K, T>(lists: Map<K, T[]>, key: K, value: T): void {
  remembered(lists, key, () => []).push(value);
}

/** The value under the key, which is made on first use. */
export function remembered<K, T>(
  values: { get(key: K): T | undefined; set(key: K, value: T): unknown },
  key: K,
  make: () => NoInfer<T>,
): T {
  const known = values.get(key);
  if (known !== undefined) return known;
  const value = make();
  values.set(key, value);
  return value;
}
