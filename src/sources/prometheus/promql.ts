// Series selectors as data. Every query is built from them, so a name from a manifest always stays inside its quotes.

import { mapValues } from "es-toolkit";
import { literal, type Matcher } from "../../input/manifest/queues.js";
import { withNames } from "../source.js";

export interface Selector {
  name: string;
  matchers: Matcher[];
  /** The names under which a scrape has stored some labels, such as `exported_pod` for `pod`. */
  aliases?: Record<string, string>;
  /** Picks one of several scrapes of it. The others fill its gaps. */
  preferred?: Matcher[];
  /** It is a native histogram, which has no `_count` or `_bucket` series. */
  native?: boolean;
}

const METRIC_NAME = /^[a-z_:][\w:]*$/i;
const LABEL_NAME = /^[a-z_]\w*$/i;
const QUOTED = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/.source;
/** A matcher, or the name in quotes that Prometheus 3 allows. */
const TERM = new RegExp(`\\s*([a-z_]\\w*|${QUOTED})\\s*(?:(=~|!~|!=|=)\\s*(${QUOTED})\\s*)?(?:,\\s*|$)`, "iy");

/** A label whose value is undefined is not matched on. */
export function selector(name: string, labels: Record<string, string | undefined> = {}, ...more: Matcher[]): Selector {
  const equal = Object.entries(labels).flatMap(([label, value]) => (value === undefined ? [] : same(label, value)));
  return { name, matchers: [...equal, ...more] };
}

export function same(label: string, value: string): Matcher {
  return { label, operator: "=", value };
}

export function like(label: string, pattern: string): Matcher {
  return { label, operator: "=~", value: pattern };
}

export function unlike(label: string, pattern: string): Matcher {
  return { label, operator: "!~", value: pattern };
}

export function other(label: string, value: string): Matcher {
  return { label, operator: "!=", value };
}

/** It also matches a series that lacks the label. */
export function loosely(label: string, value: string): Matcher {
  return like(label, literal(value, ""));
}

export function narrowed(series: Selector, ...more: Matcher[]): Selector {
  return { ...series, matchers: [...series.matchers, ...more] };
}

export function promql({ name, matchers, aliases }: Selector): string {
  const plain = METRIC_NAME.test(name);
  const terms = [...(plain ? [] : [same("__name__", name)]), ...matchers].map(({ label, operator, value }) => {
    const stored = aliases?.[label] ?? label;
    return `${LABEL_NAME.test(stored) ? stored : JSON.stringify(stored)}${operator}${JSON.stringify(value)}`;
  });
  return `${plain ? name : ""}${terms.length > 0 ? `{${terms.join(",")}}` : ""}`;
}

/** The series, with each label under its usual name. */
export function instant(series: Selector, query = promql(series)): string {
  return Object.entries(series.aliases ?? {}).reduce(
    (inner, [label, stored]) => `label_replace(${inner}, "${label}", "$1", "${stored}", "(.+)")`,
    query,
  );
}

/** The same for a function of the samples within a window. */
export function over(name: string, series: Selector, windowSeconds: number, offsetSeconds = 0): string {
  return instant(series, `${name}(${promql(series)}[${windowSeconds}s]${offsetOf(offsetSeconds)})`);
}

export function latest(series: Selector, windowSeconds: number, offsetSeconds = 0): string {
  if (!series.native) return over("last_over_time", series, windowSeconds, offsetSeconds);
  // Some versions' last_over_time drops a native histogram.
  return instant(series, `histogram_count(${promql(series)}${offsetOf(offsetSeconds)})`);
}

function offsetOf(seconds: number): string {
  return seconds > 0 ? ` offset ${seconds}s` : "";
}

/** Reads `name{label="value"}`. Undefined for anything else, such as an expression. */
export function parseSelector(text: string): Selector | undefined {
  const [, name, inside = ""] = /^((?:[\w:]|\$\{\w+\}|\$)*)\s*(?:\{(.*)\})?$/s.exec(text.trim()) ?? [];
  if (name === undefined) return undefined;
  const matchers: Matcher[] = [];
  for (TERM.lastIndex = 0; TERM.lastIndex < inside.trimEnd().length; ) {
    const [, label, operator, value] = TERM.exec(inside) ?? [];
    if (!label || (!operator && LABEL_NAME.test(label))) return undefined;
    matchers.push(
      operator
        ? { label: unquoted(label), operator: operator as Matcher["operator"], value: unquoted(value) }
        : same("__name__", unquoted(label)),
    );
  }
  const named = matchers.find(({ label, operator }) => label === "__name__" && operator === "=");
  if (!name && !named) return undefined;
  return { name: named?.value ?? name, matchers: matchers.filter((matcher) => matcher !== named) };
}

function unquoted(text: string): string {
  if (LABEL_NAME.test(text)) return text;
  return text[0] === "`" ? text.slice(1, -1) : text.slice(1, -1).replace(/\\(["'\\])/g, "$1");
}

/** Puts the workload's namespace and name in place of `$namespace` and `$name`. */
export function filledIn({ name, matchers }: Selector, values: { namespace: string; name: string }): Selector {
  const asPatterns = mapValues(values, (value) => literal(value));
  return {
    name: withNames(name, values),
    matchers: matchers.map((matcher) => ({
      ...matcher,
      value: withNames(matcher.value, matcher.operator.endsWith("~") ? asPatterns : values),
    })),
  };
}
