import { journalText } from "../../trials/journal.js";
import type { SavedSweep } from "./saved.js";

export function savedText({ header, points }: SavedSweep): Generator<string> {
  return journalText(header, points);
}
