import type { Place } from "../../messages/diagnostic.js";

export type Path = (string | number)[];

/** A change to a document. An undefined value removes the key. */
export interface Edit {
  path: Path;
  value: unknown;
  /** Where the new value came from, if not from the document. */
  at?: Place;
}

/** The document that a field is part of. */
export interface Origin {
  locate(path: Path): Place;
  /** The comment on the line of this key. */
  commentAt?(path: Path): string | undefined;
  /** The document's text after these edits, with its comments and layout kept. */
  rewrite?(edits: Edit[]): string;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => String(key) === String(path[index]));
}

export function formatPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === "number" || !/^[\w-]+$/.test(key) ? `[${JSON.stringify(key)}]` : `.${key}`;
  return path.map(step).join("").replace(/^\./, "");
}

/** A value in a user's document that knows its place. Null counts as absent, and so does all below what is absent. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly origin: Origin,
    readonly path: Path = [],
  ) {}

  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  /** Its own place, or that of the nearest parent that exists. */
  get place(): Place {
    return this.origin.locate(this.path);
  }

  /** Its path from the nearest `spec` or `metadata`, for messages. */
  get name(): string {
    return formatPath(
      this.path.slice(
        Math.max(
          0,
          this.path.findIndex((key) => key === "spec" || key === "metadata"),
        ),
      ),
    );
  }

  get text(): string | undefined {
    return typeof this.value === "string" ? this.value : undefined;
  }

  get integer(): number | undefined {
    return Number.isInteger(this.value) ? (this.value as number) : undefined;
  }

  get keys(): string[] {
    return isRecord(this.value) ? Object.keys(this.value) : [];
  }

  get items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.get(index)) : [];
  }

  get(...path: Path): Field {
    let { value } = this;
    for (const key of path) value = childOf(value, key);
    return new Field(value, this.origin, [...this.path, ...path]);
  }

  /** A copy with the edits made. Their paths start at the document's root, as this field's does. */
  edited(edits: Edit[]): Field {
    let { value } = this;
    for (const edit of edits) value = withValue(value, edit.path.slice(this.path.length), edit.value);
    const { origin } = this;
    const editedAt = (path: Path): Place | undefined => {
      const fromFile = childAt(this.value, path.slice(this.path.length)) !== undefined;
      return edits.findLast((edit) => startsWith(path, edit.path) || (!fromFile && startsWith(edit.path, path)))?.at;
    };
    const locate = (path: Path): Place => editedAt(path) ?? origin.locate(path);
    const commentAt = (path: Path): string | undefined => (editedAt(path) ? undefined : origin.commentAt?.(path));
    const rewrite = origin.rewrite && ((more: Edit[]): string => origin.rewrite?.([...edits, ...more]) ?? "");
    return new Field(value, { locate, commentAt, rewrite }, this.path);
  }
}

function childOf(value: unknown, key: string | number): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

export function childAt(value: unknown, path: Path): unknown {
  return path.reduce(childOf, value);
}

function withValue(parent: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(childOf(parent, key), rest, value);
  if (Array.isArray(parent) ? /^\d+$/.test(String(key)) : typeof key === "number") {
    const items = Array.isArray(parent) ? [...parent] : [];
    items.splice(Number(key), 1, ...(child === undefined ? [] : [child]));
    return items;
  }
  const { [key]: _, ...others } = isRecord(parent) ? parent : {};
  return child === undefined ? others : { ...(isRecord(parent) ? parent : {}), [key]: child };
}

/** JSON in which the order of keys, and keys that hold nothing, make no difference. */
export function canonicalJson(value: unknown): string {
  const tidied = (item: unknown): unknown => {
    if (Array.isArray(item)) return item.length > 0 ? item.map(tidied) : undefined;
    if (!isRecord(item)) return item ?? undefined;
    const entries = Object.keys(item)
      .sort()
      .map((key) => [key, tidied(item[key])])
      .filter(([, inner]) => inner !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return JSON.stringify(tidied(value)) ?? "";
}
