// Decides whether a document that was found in a folder is a manifest that can be read as it stands.
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { Problems } from "../../../messages/problems.js";
import { outsideQuotes, templateIn } from "../../files/templates.js";
import type { YamlDocument } from "../../files/yaml.js";
import { isAutoscaler, readAutoscaler } from "../autoscalers.js";
import { isUnrendered, refuseValue } from "../decode.js";
import { remembered } from "../lookup.js";
import type { ObjectIndex } from "../object-index.js";
import { fileOf, type KubeObject } from "../objects.js";
import { readWorkload } from "../workload.js";
import type { Skip } from "./skipped.js";

const NEWEST = { featureGates: {} };
const UNRENDERED_CODES = ["placeholder", "helm-template"];

/** By its text, which need not be valid YAML. A reference to the kind, as in a patch's target, is indented. */
export function mentionsAutoscaler(text: string): boolean {
  return /(^(- | {2})?|"|[{,] ?)kind["']?\s*:\s*["']?(HorizontalPodAutoscaler|ScaledObject|ScaledJob)\b/m.test(text);
}

/** Finds the Helm chart that a file is part of. */
export class Charts {
  private readonly charts = new Map<string, string | null>();

  /** The outermost chart, if the file is a template of it or of one of its subcharts, or else holds its values or settings. */
  partOf(file: string): { chart: string; template: boolean } | undefined {
    const chart = this.chartAt(dirname(file));
    if (chart === null) return undefined;
    return { chart, template: relative(chart, file).split(sep).includes("templates") };
  }

  private chartAt(folder: string): string | null {
    return remembered(this.charts, folder, () => {
      const parent = join(folder, "..");
      const outer = resolve(parent) === resolve(folder) ? null : this.chartAt(parent);
      const nested = outer !== null && relative(outer, folder).split(sep)[0] === "charts";
      return !nested && existsSync(join(folder, "Chart.yaml")) ? folder : outer;
    });
  }
}

/** A document that does not parse is a template if it has a tool's marks, and is broken otherwise. */
export function unparsed({ text, error, errorLine = "", field }: YamlDocument): Skip {
  const at = error?.at ?? field.place;
  const autoscaler = mentionsAutoscaler(text);
  const { tool } = templateIn(outsideQuotes(text)) ?? templateIn(errorLine) ?? {};
  // A variable breaks the syntax only if it stands for whole lines, or inside braces.
  const variable = /^\s*\$[{(]?\w+[})]?\s*$|[{[,][^\n]*\$\{/m.test(text);
  if (!tool || (tool === "envsubst" && !variable)) return { reason: "broken", at, autoscaler, error };
  return { reason: tool, at, autoscaler, folder: tool === "helm" || tool === "ytt" ? dirname(at.file) : undefined };
}

/** An object that parses can still lack values that hpa-sim needs. Placeholders elsewhere, as in a URL, do no harm. */
export function unrendered(object: KubeObject, text: string, withWorkloads: boolean): Skip | undefined {
  const autoscaler = isAutoscaler(object);
  if (!autoscaler && !(withWorkloads && object.field.get("spec", "template").present)) return undefined;
  if (!/[${<%@]|[A-Z_]_[A-Z]/.test(text)) return undefined;
  const problems = new Problems();
  if (autoscaler) readAutoscaler(object, [], NEWEST, problems);
  else readWorkload(object, [], NEWEST, problems);
  // `#{MAX}#` is a comment to YAML, so its key only seems to be missing.
  if (problems.errors.length > 0 && templateIn(text)?.tool === "tokens")
    return { reason: "tokens", at: problems.errors[0].at ?? object.field.place, autoscaler };
  // A schedule is parsed only later, when it is used.
  for (const trigger of object.field.get("spec", "triggers").items.filter((each) => each.get("type").text === "cron"))
    for (const field of ["start", "end", "timezone"].map((key) => trigger.get("metadata", key)).filter(isUnrendered))
      refuseValue(field, "a schedule", "", problems);
  const error = problems.errors.find(({ code }) => UNRENDERED_CODES.includes(code));
  if (!error?.at) return undefined;
  const tool = error.code === "placeholder" ? "envsubst" : templateIn(text)?.tool === "helm" ? "helm" : "jinja";
  return { reason: tool, at: error.at, autoscaler, folder: tool === "helm" ? dirname(error.at.file) : undefined };
}

export function openShiftTemplate({ kind, field }: KubeObject): Skip | undefined {
  const inner = kind === "Template" ? field.get("objects").items : [];
  if (inner.length === 0) return undefined;
  const held = inner.map((item) => ({ kind: item.get("kind").text ?? "" })).find(isAutoscaler);
  return { reason: "openshift", at: field.get("kind").place, autoscaler: held !== undefined, kind: held?.kind };
}

/** Whether it lacks what every whole object of its kind has, while another file has a whole one of its name. */
export function isLoosePatch(object: KubeObject, index: ObjectIndex): boolean {
  const key = isAutoscaler(object)
    ? "scaleTargetRef"
    : /^(Deployment|StatefulSet)$/.test(object.kind) && !object.apiVersion.endsWith("beta1") && "selector";
  if (!key || object.field.get("spec", key).present) return false;
  const isWhole = (other: KubeObject): boolean =>
    other.field.get("spec", key).present && fileOf(other) !== fileOf(object);
  return index.named(object.kind, object.name, object.namespace).some(isWhole);
}

/** Whether a broken document looks like the workload that an autoscaler names and that no other file has. */
export function isMissingWorkload(text: string, autoscalers: KubeObject[], index: ObjectIndex): boolean {
  const valuesOf = (key: string): string[] =>
    [...text.matchAll(new RegExp(`\\b${key}["']?\\s*:\\s*["']?([\\w.-]+)`, "g"))].map(([, value]) => value);
  const [[kind], [name]] = [valuesOf("kind"), valuesOf("name")];
  return autoscalers.some((object) => {
    const reference = object.field.get("spec", "scaleTargetRef");
    const named = (reference.get("kind").text ?? "Deployment") === kind && reference.get("name").text === name;
    return named && !index.find(kind, name, object);
  });
}
