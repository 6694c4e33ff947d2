import { didYouMean, type Problems } from "../../../messages/problems.js";
import type { Field } from "../../files/field.js";
import { parseNumber } from "../../units.js";
import { refuse, refuseValue } from "../decode.js";

/** The type of a metadata key, and the value that KEDA uses when the key is left out. */
export type Option =
  | { type: "flag"; default?: boolean }
  | { type: "whole" | "number"; default?: number }
  | { type: "text"; default?: string; choices?: readonly string[] };

/**
 * Reports something that KEDA refuses, although its meaning is clear enough to simulate.
 * A run goes on with a warning, and lint makes it an error.
 */
export function warnRefused(field: Field, why: string, hint: string, problems: Problems): void {
  problems.warn("invalid-manifest", `${field.name} ${why}, so KEDA refuses the object.`, hint, field.place);
}

/** A mapping whose values are all strings, such as a trigger's metadata. A key that is left out reads as its default. */
export class Metadata {
  constructor(
    readonly field: Field,
    private readonly problems: Problems,
    private readonly options: Record<string, Option> = {},
  ) {}

  has(key: string): boolean {
    const value = this.field.get(key);
    return value.present && value.value !== "";
  }

  text(key: string): string | undefined {
    return this.has(key) ? String(this.field.get(key).value) : this.options[key]?.default?.toString();
  }

  number(key: string): number | undefined {
    if (!this.has(key)) return parseNumber(this.text(key));
    const field = this.field.get(key);
    const number = parseNumber(field.value);
    const whole = this.options[key]?.type === "whole";
    if (number === undefined) {
      const hint = `KEDA reads no units here: write ${whole ? '"5"' : '"5" or "0.5"'}.`;
      refuseValue(field, whole ? "a whole number" : "a plain number", hint, this.problems);
    } else if (whole && !this.isWhole(key)) {
      const hint = `Write "${Math.max(1, Math.round(number))}", with no decimal point.`;
      this.refused(key, `is ${JSON.stringify(field.value)} and must be a whole number`, hint);
    }
    return number ?? 1;
  }

  /** KEDA goes by the spelling: "10.0" is not a whole number. */
  isWhole(key: string): boolean {
    return /^[+-]?\d+$/.test(this.text(key)?.trim() ?? "");
  }

  flag(key: string): boolean {
    const text = this.text(key) ?? "false";
    if (!/^(true|false|t|f|1|0)$/i.test(text))
      refuseValue(this.field.get(key), '"true" or "false"', "Write one of the two.", this.problems);
    return /^[t1]/i.test(text);
  }

  required(key: string): string {
    if (!this.has(key))
      refuse(this.field.get(key), "is required", `Add \`${key}\` to the trigger's metadata.`, this.problems);
    return this.text(key) ?? "";
  }

  /** Checks the value of each key whose type is known. */
  checkTypes(keys: string[]): void {
    for (const key of keys.filter((key) => this.has(key))) {
      const [option, text = ""] = [this.options[key], this.text(key)];
      if (option.type === "flag") this.flag(key);
      else if (option.type !== "text") this.number(key);
      else if (option.choices && !option.choices.includes(text))
        this.refused(key, `cannot be ${JSON.stringify(text)}`, didYouMean(text, option.choices));
    }
  }

  refused(key: string, why: string, hint: string): void {
    warnRefused(this.field.get(key), why, hint, this.problems);
  }

  /** Warns of a key that KEDA accepts and does not use. */
  ignored(key: string, when: string, hint: string): void {
    const field = this.field.get(key);
    this.problems.warn("keda-ignored-key", `KEDA ignores ${field.name} ${when}.`, hint, field.place);
  }

  /** Warns of a key that older releases of KEDA accept. */
  removed(key: string, release: string, hint: string): void {
    if (!this.has(key)) return;
    const field = this.field.get(key);
    const message = `${field.name} was removed in KEDA ${release}. That release and later ones refuse the object.`;
    this.problems.warn("keda-removed-key", message, hint, field.place);
  }

  /** Says what stands in for a setting that KEDA would take from a secret or the environment. */
  assume(key: string, what: string): void {
    const message = `The manifest does not give the trigger's ${key}, so it is assumed to be ${what}.`;
    this.problems.note("assumed-setting", message, `Add \`${key}\` to the trigger's metadata.`, this.field.place);
  }

  /** Warns of each of these keys that is set to something other than its default. */
  notModelled(...keys: string[]): void {
    const isOff = (key: string): boolean =>
      /^(false|0)$/i.test(this.text(key) ?? "false") || this.text(key) === this.options[key]?.default?.toString();
    for (const key of keys.filter((key) => !isOff(key)))
      this.problems.warn(
        "not-modelled",
        `The trigger's ${key} affects scaling, and is not modelled.`,
        "If it matters, replay the metric as KEDA reported it.",
        this.field.get(key).place,
      );
  }
}
