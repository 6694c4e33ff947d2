// The files that were passed over, and what to tell the user about them.

import type { Diagnostic, Place } from "../../../messages/diagnostic.js";
import { someOf } from "../../../messages/format.js";
import type { TemplateTool } from "../../files/templates.js";
import { append } from "../lookup.js";

export type SkipReason = TemplateTool | "kustomize" | "patch" | "openshift" | "broken" | "other";

export interface Skip {
  reason: SkipReason;
  at: Place;
  /** The chart or the overlay that it is rendered with. Unset: by itself. */
  folder?: string;
  /** Whether the skipped text has an autoscaler, or may lead to one. */
  autoscaler: boolean;
  /** That autoscaler's kind, where it is known for sure. */
  kind?: string;
  /** What is wrong with it, if it is broken. */
  error?: Diagnostic;
}

/** One message for the files that are skipped for one reason. */
export interface SkippedFiles extends Diagnostic {
  files: string[];
}

interface Reason {
  /** The code of the error, when no other file has an autoscaler. */
  code: string;
  what: [one: string, many: string];
  render?(path: string): string;
}

const REASONS: Record<SkipReason, Reason> = {
  helm: {
    code: "helm-template",
    what: ["a Helm template", "Helm templates"],
    render: (chart) => `helm template ${chart}`,
  },
  kustomize: {
    code: "no-autoscaler",
    what: ["input for Kustomize", "input for Kustomize"],
    render: (folder) => `kubectl kustomize ${folder}`,
  },
  openshift: {
    code: "no-autoscaler",
    what: ["an OpenShift Template", "OpenShift Templates"],
    render: (file) => `oc process --local -f ${file}`,
  },
  jinja: {
    code: "placeholder",
    what: ["a template, such as Jinja's", "templates, such as Jinja's"],
    render: (file) => `jinja2 ${file} VALUES.yaml`,
  },
  ytt: { code: "placeholder", what: ["a ytt template", "ytt templates"], render: (folder) => `ytt -f ${folder}` },
  envsubst: {
    code: "placeholder",
    what: ["a manifest with placeholders in place of values", "manifests with placeholders in place of values"],
    render: (file) => `envsubst < ${file}`,
  },
  tokens: {
    code: "placeholder",
    what: [
      "a template, which your deployment tool has to fill in",
      "templates, which your deployment tool has to fill in",
    ],
  },
  patch: {
    code: "no-autoscaler",
    what: ["a patch for an object in another file", "patches for objects in other files"],
  },
  broken: { code: "invalid-yaml", what: ["unreadable", "unreadable"] },
  other: { code: "not-a-manifest", what: ["not a Kubernetes manifest", "not Kubernetes manifests"] },
};

/** With `fatal`, nothing else had an autoscaler, so the files that have one are errors. `read` has the files that gave objects. */
export function describeSkips(skips: Skip[], fatal: boolean, read: Set<string>): SkippedFiles[] {
  const groups = new Map<string, Skip[]>();
  for (const skip of skips) {
    const alone = skip.reason !== "other" && skip.reason !== "patch";
    append(groups, `${skip.reason} ${skip.folder ?? (alone ? skip.at.file : "")}`, skip);
  }
  return [...groups.values()].map((group) =>
    describe(group, fatal && group.some(({ autoscaler }) => autoscaler), read),
  );
}

function describe(group: Skip[], fatal: boolean, read: Set<string>): SkippedFiles {
  const { reason, at, folder, error, autoscaler, kind } = group.find((skip) => skip.autoscaler) ?? group[0];
  const { code, what, render } = REASONS[reason];
  const files = [...new Set(group.map((skip) => skip.at.file))];
  const many = files.length > 1;
  const names = someOf(files, 3);
  const path = folder ?? (at.file === "<stdin>" ? "-" : at.file);
  const command = render?.(/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);
  const sentences = [
    many
      ? `Skipped ${files.length} files that are ${what[1]}: ${names}.`
      : `Skipped ${read.has(at.file) ? "a document in this file" : "1 file"} that is ${what[0]}.`,
    error?.message,
    autoscaler &&
      reason !== "kustomize" &&
      `${many ? "At least one of them describes" : "It describes"} ${kind ? `a ${kind}` : "an autoscaler"}.`,
    reason === "kustomize" && !fatal && "The other manifests are read as they are written, with no patch applied.",
    command && `Render ${many ? "them" : "it"} first: ${command} | hpa-sim lint -`,
  ];
  const quiet = reason === "other" && !autoscaler;
  const otherHint = autoscaler
    ? "A manifest starts with apiVersion and kind. For a chart's values file, pass the output of `helm template`."
    : undefined;
  return {
    severity: fatal ? "error" : quiet ? "note" : "warning",
    code: fatal || reason === "other" ? code : "skipped-file",
    message: sentences.filter(Boolean).join(" "),
    hint: command
      ? "The other commands take rendered manifests too, from a file or as -."
      : reason === "tokens"
        ? "Render it first. If only values such as an image's tag are left open, name the file itself."
        : (error?.hint ?? otherHint),
    // It could be anything, a Secret's data too, so its text is not shown.
    at: { ...at, excerpt: undefined },
    files,
  };
}
