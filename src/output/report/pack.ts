// A report's data as compressed text. The compressor is plain JavaScript, so its bytes are the same on every machine.
import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";

const CHUNK = 8192;

export function pack(data: unknown): string {
  const bytes = deflateSync(strToU8(JSON.stringify(data, encode)), { level: 4 });
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return btoa(binary);
}

export function unpack<T>(text: string): T {
  return decode(JSON.parse(inflated(text))) as T;
}

export function inflated(base64: string): string {
  return strFromU8(inflateSync(strToU8(atob(base64), true)));
}

function encode(key: string, value: unknown): unknown {
  // JSON has no NaN and no Infinity.
  if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
  // Even steps between times compress to almost nothing.
  if (key === "seconds" && Array.isArray(value) && value.every(Number.isSafeInteger))
    return { $steps: value.map((seconds, index) => seconds - (value[index - 1] ?? 0)) };
  return value;
}

/** In place, which is several times faster than a reviver. */
function decode(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const { $number, $steps } = value as { $number?: unknown; $steps?: unknown };
  if (typeof $number === "string") return Number($number);
  if (Array.isArray($steps)) {
    for (let index = 1; index < $steps.length; index++) $steps[index] += $steps[index - 1];
    return $steps;
  }
  const parent = value as Record<string | number, unknown>;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (typeof parent[key] === "object") parent[key] = decode(parent[key]);
  }
  return value;
}
