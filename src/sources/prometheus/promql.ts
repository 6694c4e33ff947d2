// Series selectors as data. Every query is built from them, so a name from a manifest always stays inside its quotes.

export interface Matcher {
  label: string;
  operator: "=" | "!=" | "=~" | "!~";
  value: string;
}

export interface Selector {
  name: string;
  matchers: Matcher[];
}

const METRIC_NAME = /^[a-z_:][\w:]*$/i;
const MATCHER = /\s*([a-z_]\w*)\s*(=~|!~|!=|=)\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)\s*(?:,\s*|$)/iy;

/** A label whose value is undefined is not matched on. */
export function selector(name: string, labels: Record<string, string | undefined> = {}, ...more: Matcher[]): Selector {
  const equal = Object.entries(labels).flatMap(([label, value]): Matcher[] =>
    value === undefined ? [] : [{ label: label.replace(/\W|^(?=\d)/g, "_"), operator: "=", value }],
  );
  return { name, matchers: [...equal, ...more] };
}

export function like(label: string, pattern: string): Matcher {
  return { label, operator: "=~", value: pattern };
}

export function other(label: string, value: string): Matcher {
  return { label, operator: "!=", value };
}

export function narrowed({ name, matchers }: Selector, ...more: Matcher[]): Selector {
  return { name, matchers: [...matchers, ...more] };
}

/** A pattern that matches just these texts. */
export function literal(...texts: string[]): string {
  return texts.map((text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")).join("|");
}

export function promql({ name, matchers }: Selector): string {
  const plain = METRIC_NAME.test(name);
  const all = plain ? matchers : selector("", { __name__: name }, ...matchers).matchers;
  const terms = all.map(({ label, operator, value }) => `${label}${operator}${JSON.stringify(value)}`);
  return `${plain ? name : ""}${terms.length > 0 ? `{${terms.join(",")}}` : ""}`;
}

/** Reads `name{label="value"}`. Undefined for anything else, such as an expression. */
export function parseSelector(text: string): Selector | undefined {
  const [, name, inside = ""] = /^((?:[\w:]|\$\{\w+\}|\$)*)\s*(?:\{(.*)\})?$/s.exec(text.trim()) ?? [];
  if (name === undefined) return undefined;
  const matchers: Matcher[] = [];
  for (MATCHER.lastIndex = 0; MATCHER.lastIndex < inside.trimEnd().length; ) {
    const [, label, operator, quoted] = MATCHER.exec(inside) ?? [];
    if (!quoted) return undefined;
    const value = quoted[0] === "`" ? quoted.slice(1, -1) : quoted.slice(1, -1).replace(/\\(["'\\])/g, "$1");
    matchers.push({ label, operator: operator as Matcher["operator"], value });
  }
  const named = matchers.find(({ label, operator }) => label === "__name__" && operator === "=");
  if (!name && !named) return undefined;
  return { name: named?.value ?? name, matchers: matchers.filter((matcher) => matcher !== named) };
}

/** Puts the workload's namespace and name in place of `$namespace` and `$name`. */
export function filledIn({ name, matchers }: Selector, values: { namespace: string; name: string }): Selector {
  const fill = (text: string, quote = (value: string): string => value): string =>
    text.replace(/\$(?:\{(namespace|name)\}|(namespace|name))/g, (_, braced: string, bare: string) =>
      quote((braced ?? bare) === "name" ? values.name : values.namespace),
    );
  return {
    name: fill(name),
    matchers: matchers.map((matcher) => ({
      ...matcher,
      value: fill(matcher.value, matcher.operator.endsWith("~") ? literal : undefined),
    })),
  };
}
