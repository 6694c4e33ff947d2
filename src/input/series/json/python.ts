// What Python prints for a client library's reply, such as boto3's, differs from JSON in its strings, times and constants.

const TOKEN =
  /"(?:[^"\\\n]|\\.)*"|(?:Decimal\('([\d.e+-]+)'\))|u?'((?:[^'\\\n]|\\.)*)'|datetime\.datetime\(([\d,\s]+)((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)|\b(None|True|False|nan)\b/g;
const CONSTANTS: Record<string, string> = { None: "null", nan: "null", True: "true", False: "false" };

export function isPrintedByPython(text: string): boolean {
  return /^[\s[]*\{\s*u?'\w+':/.test(text.slice(0, 200));
}

export function pythonToJson(text: string): string {
  return text.replace(
    TOKEN,
    (token, decimal?: string, quoted?: string, time?: string, zone?: string, constant?: string) => {
      if (quoted !== undefined) return JSON.stringify(quoted.replace(/\\(.)/g, "$1"));
      if (time !== undefined) return JSON.stringify(isoTime(time, zone ?? ""));
      return decimal ?? CONSTANTS[constant ?? ""] ?? token;
    },
  );
}

/** tzlocal() does not say which zone it is, so such a time is left without one. */
function isoTime(numbers: string, zone: string): string {
  const [year, month, day, hour = 0, minute = 0, second = 0] = (numbers.match(/\d+/g) ?? []).map(Number);
  const offsetSeconds = /tzoffset\([^,]*,\s*(-?\d+)/.exec(zone)?.[1] ?? (/utc/i.test(zone) ? "0" : undefined);
  const instant = new Date(Date.UTC(year, month - 1, day, hour, minute, second - Number(offsetSeconds ?? 0))).toJSON();
  return (offsetSeconds === undefined ? instant?.replace("Z", "") : instant) ?? numbers;
}
