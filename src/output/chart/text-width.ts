// Text is measured by a table, not by the machine's fonts, so that a chart is laid out alike everywhere.
import { CONTROLS } from "../../messages/text.js";

/** Helvetica's widths in thousandths of the font size. */
const WIDTHS: [string, number][] = [
  ["ijl'|", 225],
  [" !,./:;I[\\]ft", 278],
  ['"()-`r{}*', 340],
  ["Jcksvxyz", 500],
  ["0123456789#$?_Labdeghnopqu", 556],
  ["+<=>~±×FTZ", 600],
  ["&ABEKPSVXY", 667],
  ["CDHNRUw", 722],
  ["GOQ", 778],
  ["%Mm", 850],
];
const WIDTH_OF = new Map(WIDTHS.flatMap(([characters, width]) => [...characters].map((each) => [each, width])));
const BOLD_FACTOR = 1.08;

export function textWidth(text: string, fontSize: number, bold = false): number {
  let total = 0;
  // Greek and Cyrillic letters are about as wide as Latin capitals. Most of what lies beyond is square.
  for (const character of text) total += WIDTH_OF.get(character) ?? (character < "\u2000" ? 680 : 1000);
  return (total / 1000) * fontSize * (bold ? BOLD_FACTOR : 1);
}

/** The text on one line, cut short if it would be wider than `width`. */
export function fitText(text: string, width: number, fontSize: number, bold = false): string {
  const line = text.replace(CONTROLS, " ");
  if (textWidth(line, fontSize, bold) <= width) return line;
  let kept = "";
  for (const character of line) {
    if (textWidth(`${kept}${character}…`, fontSize, bold) > width) break;
    kept += character;
  }
  return `${kept}…`;
}
