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
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return JSON.parse(strFromU8(inflateSync(bytes)), decode) as T;
}

function encode(key: string, value: unknown): unknown {
  // JSON has no NaN and no Infinity.
  if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
  // Even steps between times compress to almost nothing.
  if (key === "seconds" && Array.isArray(value) && value.every(Number.isSafeInteger))
    return { $steps: value.map((seconds, index) => seconds - (value[index - 1] ?? 0)) };
  return value;
}

function decode(_key: string, value: { $number?: string; $steps?: number[] } | null): unknown {
  if (value?.$number) return Number(value.$number);
  if (!value?.$steps) return value;
  const seconds = value.$steps;
  for (let index = 1; index < seconds.length; index++) seconds[index] += seconds[index - 1];
  return seconds;
}
