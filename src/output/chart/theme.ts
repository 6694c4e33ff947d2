// One look for every chart. The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness.
import type { Config } from "vega-lite";

export const COLOURS = {
  blue: "#0072b2",
  orange: "#e69f00",
  green: "#009e73",
  red: "#d55e00",
  purple: "#cc79a7",
  sky: "#56b4e9",
  grey: "#8a929c",
  /** Text, and the line that matters most. */
  ink: "#1f2933",
  /** Text that matters less. */
  muted: "#59636e",
  grid: "#e4e7eb",
  paper: "#ffffff",
} as const;

/** What a report in dark mode draws in place of a colour. The others show well on both grounds. */
export const DARK_COLOURS: Partial<Record<keyof typeof COLOURS, string>> = {
  blue: "#4aa3e8",
  red: "#f2803a",
  ink: "#e6eaee",
  muted: "#a3adb8",
  grid: "#2d343c",
  paper: "#14181d",
};

/** For things of one kind, in the order to use them. */
export const CATEGORY_COLOURS: string[] = [
  COLOURS.blue,
  COLOURS.orange,
  COLOURS.green,
  COLOURS.purple,
  COLOURS.red,
  COLOURS.sky,
  COLOURS.grey,
];

/** These fonts share their widths, so one layout fits them all. A PNG is drawn in the last of the three. */
const FONT = "Helvetica, Arial, Arimo, sans-serif";
export const FONT_SIZE = 11;

const LABELS = { labelColor: COLOURS.muted, labelFontSize: FONT_SIZE, titleColor: COLOURS.ink, titleFontSize: 12 };

export const CONFIG: Config = {
  font: FONT,
  background: COLOURS.paper,
  padding: 16,
  view: { stroke: null },
  title: {
    anchor: "start",
    color: COLOURS.ink,
    fontSize: 15,
    offset: 12,
    subtitleColor: COLOURS.muted,
    subtitleFontSize: 12,
    subtitleLineHeight: 16,
    subtitlePadding: 6,
  },
  axis: { ...LABELS, domainColor: COLOURS.grey, tickColor: COLOURS.grey, gridColor: COLOURS.grid },
  legend: { ...LABELS, labelLimit: 320 },
  header: LABELS,
  mark: { color: COLOURS.blue },
  text: { color: COLOURS.ink, fontSize: FONT_SIZE },
  range: { category: CATEGORY_COLOURS },
};
