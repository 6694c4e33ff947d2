import type { SavedSweep } from "../../analysis/sweep/saved.js";
import { journalText } from "../journal.js";

export function savedText({ header, points }: SavedSweep): Generator<string> {
  return journalText(header, points);
}
