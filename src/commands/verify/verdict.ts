// What `verify` found of one autoscaler.

import type { Track } from "../../checks/risks/track.js";
import type { Table } from "../../engine/result.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import type { Series } from "../../input/recording/series.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Evidence } from "./evidence.js";

/** An entry of `autoscalers` in verify.json. */
export interface Verdict {
  name: string;
  namespace: string | null;
  folder: string;
  outcome: "held" | "worse" | "notShipped" | "unknown";
  reason: string;
  /** Shares of what the old policy costs. */
  predictedSaving: number | null;
  saving: number | null;
  savingPerMonth: number | null;
  /** The time that was judged. */
  from: string | null;
  to: string | null;
  /** The mean load since the change, over that before it. */
  traffic: number | null;
  figures: Figure[];
  /** For `worse`: the edits that go back. */
  edits: ObjectEdit[];
  diagnostics: Diagnostic[];
}

export interface Figure extends Record<"before" | "expected" | "predicted" | "actual", number | null> {
  key: string;
  label: string;
  unit: Evidence["unit"] | "money";
  isWorse: boolean;
}

export interface Verified {
  verdict: Verdict;
  isListPrice: boolean;
  /** The shipped policy is no longer in force. */
  wasUndone?: boolean;
  /** What the page draws. */
  shown?: { before: Track; since: Track; evidence: Evidence[]; estimatedLoad?: Series; oldPolicy?: Table };
}
