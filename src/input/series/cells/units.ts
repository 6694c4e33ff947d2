// The suffixes that Grafana, Kubernetes and people put after a number.

export interface Unit {
  /** Turns the number into the natural unit: seconds, bytes, percent or a plain count. */
  factor: number;
  /** Cells of two families cannot be in one series. A bare prefix such as `K` has none. */
  family?: string;
}

const PLAIN: Unit = { factor: 1 };
const PREFIXES = new Map(
  Object.entries({
    n: 1e-9,
    u: 1e-6,
    μ: 1e-6,
    m: 1e-3,
    k: 1e3,
    K: 1e3,
    M: 1e6,
    G: 1e9,
    T: 1e12,
    P: 1e15,
    Mil: 1e6,
    Bil: 1e9,
    Tri: 1e12,
    Quadr: 1e15,
    Ki: 2 ** 10,
    Mi: 2 ** 20,
    Gi: 2 ** 30,
    Ti: 2 ** 40,
    Pi: 2 ** 50,
  }),
);
const TIME_UNITS: [string, number][] = [
  ["ns nanos nanosecond nanoseconds", 1e-9],
  ["us μs µs usec micros microsecond microseconds", 1e-6],
  ["ms msec msecs millis millisecond milliseconds", 1e-3],
  ["s sec secs second seconds", 1],
  ["min mins minute minutes", 60],
  ["h hr hrs hour hours", 3600],
  ["d day days", 86_400],
  ["w week weeks", 604_800],
  ["y year years", 31_536_000],
];
const SECONDS_BY_NAME = new Map(
  TIME_UNITS.flatMap(([names, seconds]) => names.split(" ").map((name) => [name, seconds] as const)),
);
const THINGS =
  "c|io|rd|wr|p|ops?|req(?:uest)?s?|msgs?|messages?|jobs?|events?|evt|items?|tasks?|rec|rows?|cores?|pods?";
const COUNTED = new RegExp(`^(?:(\\w{1,5}) )?(?:(?:${THINGS})|(?:${THINGS})?/(s|sec|m|min|h)|([rq]p[sm]))$`, "i");

export function parseUnit(suffix: string): Unit | undefined {
  if (suffix === "") return PLAIN;
  if (suffix === "%") return { factor: 1, family: "percent" };
  const prefix = PREFIXES.get(suffix);
  if (prefix) return { factor: prefix };
  const seconds = SECONDS_BY_NAME.get(suffix.toLowerCase());
  if (seconds) return { factor: seconds, family: "time" };
  const data = /^([kKMGTP]i?)?(B|[bB]ytes?|b)(\/s)?$/.exec(suffix);
  if (data) {
    const factor = data[1] ? PREFIXES.get(data[1]) : 1;
    return factor ? { factor, family: `${data[2] === "b" ? "bits" : "bytes"}${data[3] ?? ""}` } : undefined;
  }
  const counted = COUNTED.exec(suffix);
  if (!counted) return undefined;
  // Before a thing that is counted, Grafana's B is a billion.
  const factor = counted[1] === "B" ? 1e9 : counted[1] ? PREFIXES.get(counted[1]) : 1;
  const per = counted[2]?.[0] ?? counted[3]?.[2];
  return factor ? { factor, family: per ? `a rate per ${per.toLowerCase()}` : "a count" } : undefined;
}

/** Seconds in the unit that a header such as `time (mins)`, `latency_ms` or `elapsedSeconds` names. */
export function headerSeconds(header: string): number | undefined {
  if (/\(m\)|\[m\]/.test(header)) return 60;
  const words = headerWords(header);
  for (let index = words.length - 1; index >= 0; index--) {
    const word = words[index];
    // A lone letter in `y` or `h:mm` is no unit, nor is the `min` of `min latency` or the `us` of `us-east-1`.
    const loose = word.length === 1 || word === "min" || word === "us";
    if (loose && (index < words.length - 1 || header.includes(":") || (index === 0 && /[dwy]/.test(word)))) continue;
    if (SECONDS_BY_NAME.has(word)) return SECONDS_BY_NAME.get(word);
  }
  return undefined;
}

export function headerWords(header: string): string[] {
  const spaced = header.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return spaced.split(/[^\p{L}\d]+/u).filter(Boolean);
}

export function isTimeUnit(word: string): boolean {
  return word === "m" || SECONDS_BY_NAME.has(word);
}

/** Seconds in `90s`, `1h30m` or `5 min`. */
export function parseElapsed(text: string): number | undefined {
  if (text.length > 40) return undefined;
  const part = /\+?(\d+(?:\.\d+)?) ?([a-zµμ]+) ?/iy;
  let total: number | undefined;
  while (part.lastIndex < text.length) {
    const match = part.exec(text);
    const seconds = match?.[2] === "m" ? 60 : SECONDS_BY_NAME.get(match?.[2].toLowerCase() ?? "");
    if (!match || !seconds) return undefined;
    total = (total ?? 0) + scale(Number(match[1]), seconds);
  }
  return total;
}

/** Multiplies without the float noise that would make `2.30 K` 2299.9999999999995. */
export function scale(value: number, factor: number): number {
  return factor === 1 ? value : Number((value * factor).toPrecision(15));
}
