/** Where in the user's input something was found. Lines and columns count from 1. */
export interface Place {
  file: string;
  line?: number;
  column?: number;
  /** The line itself, when it is safe to show. */
  excerpt?: string;
}

/** One thing to tell the user: about their input, or about what a run met. */
export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** A stable name in kebab case, for scripts and suppression. */
  code: string;
  message: string;
  /** How to fix it. */
  hint?: string;
  at?: Place;
}
