// Numbers, one cell at a time. Which mark is the decimal one is the column's business.
import { parseUnit, scale, type Unit } from "./units.js";

export type DecimalMark = "." | ",";

export interface Numeral {
  /** The sign, digits and marks as written. */
  digits: string;
  exponent: string;
  suffix: string;
  unit: Unit;
}

const LONGEST = 400;
const NUMERAL = /^([+-]?(?:\d+(?:[.,' ]\d+)*\.?|[.,]\d+))(e[+-]?\d+)? ?(\D*)$/i;
const MISSING =
  /^(?:|-+|[–—?]|null|nil|none|undefined|n\/?a|\\n|no data|missing|<unknown>|<nil>|[+-]?(?:inf|infinity|∞)(?:%| .*)?|nan(?:%|undefined.*| .*)?|#(?:n\/a|nv|[a-z/0]+[!?]))$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}(?:([.,' ])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})$/;

/** Whether a cell is one of the ways to write "no value". */
export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

export function parseNumeral(text: string): Numeral | undefined {
  if (text.length > LONGEST) return undefined;
  // NFKC turns full-width digits and no-break spaces into plain ones.
  const plain = /^[ -~]*$/.test(text) ? text : text.normalize("NFKC").replace("\u2212", "-").replaceAll("’", "'");
  const match = NUMERAL.exec(plain);
  const unit = match && parseUnit(match[3]);
  return match && unit ? { digits: match[1], exponent: match[2] ?? "", suffix: match[3], unit } : undefined;
}

/** The number in its natural unit, or undefined if its marks make no sense with this decimal mark. */
export function numeralValue({ digits, exponent, unit }: Numeral, decimal: DecimalMark): number | undefined {
  const [whole, fraction = "", extra] = digits.split(decimal);
  if (extra !== undefined || /\D/.test(fraction)) return undefined;
  if (/[.,' ]/.test(whole) && !GROUPED.test(whole)) return undefined;
  return scale(Number(`${whole.replace(/[.,' ]/g, "")}.${fraction}0${exponent}`), unit.factor);
}

/** The one decimal mark with which a numeral makes sense; `either` for the likes of 1,500 and 1.500. */
export function decimalEvidence(numeral: Numeral): DecimalMark | "either" | undefined {
  if (!/[.,]/.test(numeral.digits)) return undefined;
  if (numeral.exponent) return numeral.digits.includes(".") ? "." : ",";
  const [dot, comma] = [numeralValue(numeral, "."), numeralValue(numeral, ",")];
  if (dot === undefined) return comma === undefined ? undefined : ",";
  return comma === undefined ? "." : "either";
}

/** A number that a program wrote, such as a Kubernetes quantity. */
export function parseNumber(text: string): number | undefined {
  const numeral = parseNumeral(text);
  return numeral && numeralValue(numeral, ".");
}
