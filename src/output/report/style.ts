import { COLOURS, DARK_COLOURS } from "../chart/theme.js";

/** Charts are drawn once, in the light colours. These rules swap them on a dark screen, and leave print alone. */
const DARK_CHARTS = Object.entries(DARK_COLOURS)
  .flatMap(([name, dark]) =>
    ["fill", "stroke"].map(
      (paint) => `svg [${paint}="${COLOURS[name as keyof typeof COLOURS]}"] { ${paint}: ${dark} }`,
    ),
  )
  .join("\n");

export const STYLE = `
:root {
  color-scheme: light dark;
  --ink: ${COLOURS.ink}; --muted: ${COLOURS.muted}; --grid: ${COLOURS.grid}; --paper: ${COLOURS.paper};
  --card: #f5f7f9; --link: #0065a0; --pass: #00704f; --fail: #b03f00; --warn: #805600;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --ink: ${DARK_COLOURS.ink}; --muted: ${DARK_COLOURS.muted}; --grid: ${DARK_COLOURS.grid}; --paper: ${DARK_COLOURS.paper};
    --card: #1d232a; --link: #6cb8f2; --pass: #4cc9a0; --fail: #ff9a5c; --warn: #f0bd4f;
  }
  ${DARK_CHARTS}
}
* { box-sizing: border-box }
[hidden] { display: none !important }
body { margin: 0; background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, Helvetica, Arial, sans-serif }
main, footer { max-width: 1080px; margin: 0 auto; padding: 24px; overflow-wrap: break-word }
footer { color: var(--muted); font-size: 13px; padding-top: 0 }
h1 { margin: 0 0 12px; font-size: 26px; line-height: 1.2 }
h2 { margin: 36px 0 8px; font-size: 19px }
h3 { margin: 18px 0 4px; font-size: 15px }
p, ul { margin: 6px 0 }
a { color: var(--link) }
code, pre, kbd { font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace }
kbd { border: 1px solid var(--grid); border-radius: 4px; padding: 0 4px }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px }
button, input, select { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--muted); border-radius: 6px; padding: 4px 10px }
button { cursor: pointer; font-size: 14px }
button[type=submit] { background: var(--link); border-color: var(--link); color: var(--paper); font-weight: 600 }
.kind, .note, .detail, dt { color: var(--muted); font-size: 13px }
.verdict { background: var(--card); border-left: 5px solid var(--link); border-radius: 6px; padding: 10px 16px }
header { margin-bottom: 12px }
.verdict.pass { border-color: var(--pass) }
.verdict.warn { border-color: var(--warn) }
.verdict.fail { border-color: var(--fail) }
.headline { font-size: 18px; font-weight: 600 }
.lines { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0 14px; align-items: baseline; margin: 6px 0 }
dd { margin: 0 }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 10px; margin: 16px 0 }
.tiles > div { border: 1px solid var(--grid); border-radius: 6px; padding: 8px 12px }
.value { font-size: 22px; font-weight: 600; line-height: 1.3 }
.value.long { font-size: 16px; line-height: 1.8 }
tr.marked { font-weight: 600; background: color-mix(in srgb, var(--pass) 12%, transparent) }
.scroll {
  overflow-x: auto; margin: 8px 0;
  background: linear-gradient(var(--paper), var(--paper)) right / 16px 100% no-repeat local,
    linear-gradient(to left, var(--grid), transparent) right / 16px 100% no-repeat;
}
table { border-collapse: collapse; font-size: 14px }
th, td { padding: 5px 20px 5px 0; border-bottom: 1px solid var(--grid); text-align: left; vertical-align: baseline }
th { color: var(--muted); font-size: 13px; font-weight: 600; vertical-align: bottom }
.number { text-align: right; font-variant-numeric: tabular-nums }
td.number { white-space: nowrap }
.wraps { overflow-wrap: anywhere; display: block; min-width: 7em }
.badge { border: 1px solid; border-radius: 10px; padding: 0 8px; font-size: 12px; font-weight: 600; white-space: nowrap }
.badge.pass { color: var(--pass) }
.badge.fail, .badge.error, .problem { color: var(--fail) }
.badge.warning { color: var(--warn) }
.findings { list-style: none; padding: 0 }
.findings > li { display: grid; grid-template-columns: 84px minmax(0, 1fr); align-items: baseline; justify-items: start; padding: 6px 0; border-bottom: 1px solid var(--grid) }
.findings > li > div { width: 100% }
.findings p { margin: 2px 0 }
.code { display: flex; flex-direction: row-reverse; align-items: start; background: var(--card); border-radius: 6px; margin: 8px 0 }
.code button { margin: 6px }
pre { flex: 1; min-width: 0; margin: 0; padding: 10px 12px; white-space: pre-wrap; overflow-wrap: anywhere }
pre mark { color: inherit; font-weight: 600; background: color-mix(in srgb, var(--warn) 24%, transparent) }
.picture.narrow { display: none }
.picture .role-mark > :not([aria-label]), .picture .mark-text { pointer-events: none }
.picture svg { display: block; max-width: 100%; min-width: calc(var(--width) * .75px); height: auto }
.tools, .actions { display: flex; flex-wrap: wrap; gap: 6px; align-items: center; margin: 10px 0 }
#autoscalers .tools { align-items: end; gap: 10px }
#autoscalers table { width: 100% }
#autoscalers:has(form) th { cursor: pointer; white-space: nowrap }
th[aria-sort=ascending]::after { content: " ▲" }
th[aria-sort=descending]::after { content: " ▼" }
#span { color: var(--muted); font-size: 13px; margin-left: 6px }
#panels { position: relative; cursor: crosshair; touch-action: pan-y pinch-zoom; user-select: none; -webkit-user-select: none }
#drawings svg { display: block; max-width: 100%; height: auto }
#cursor, #selection { position: absolute; top: 20px; bottom: 20px; pointer-events: none }
#cursor { border-left: 1px dashed var(--ink) }
#cursor.pinned { border-left-style: solid }
#selection { background: var(--link); opacity: .18 }
#readout { background: var(--card); border: 1px solid var(--grid); border-radius: 6px; padding: 4px 12px; font-size: 14px; min-height: 96px }
#readout.active { position: sticky; bottom: 0; max-height: 40vh; overflow-y: auto }
@media (hover: hover) { #panels:hover:not(:has(.pinned)) + #readout { pointer-events: none } }
#readout p { margin: 3px 0 }
.stale #answer { opacity: .45 }
#tip { position: absolute; pointer-events: none; width: max-content; max-width: min(320px, 90vw); white-space: pre-line; background: var(--card); border: 1px solid var(--muted); border-radius: 6px; padding: 4px 8px; font-size: 13px }
fieldset { border: 0; margin: 8px 0; padding: 0; min-width: 0; display: grid; grid-template-columns: repeat(auto-fill, minmax(160px, 1fr)); gap: 10px; align-items: end }
legend { font-weight: 600; padding: 0 }
label { font-size: 13px; color: var(--muted); min-width: 0 }
label input, label select { display: block; width: 100%; font-size: 16px; color: var(--ink) }
@media screen and (max-width: 600px) {
  .picture.wide { display: none }
  .picture.narrow { display: block }
  .code { flex-direction: column; align-items: stretch }
  .code button { align-self: end; margin-bottom: 0 }
  .findings > li { grid-template-columns: minmax(0, 1fr); gap: 2px }
  main, footer { padding: 14px }
  th, td { padding-right: 10px }
  .tools button { padding: 6px 7px; font-size: 13px }
  #readout { font-size: 13px }
  .stacked, .stacked tbody, .stacked tr { display: block }
  .stacked thead, .stacked td:empty, .stacked td:has(> [data-sort]:empty) { display: none }
  .stacked tr { border-bottom: 1px solid var(--grid); padding: 6px 0 }
  .stacked td { display: block; border: 0; padding: 1px 0 1px 10em; text-align: left; white-space: normal; overflow-wrap: anywhere }
  .stacked td:first-child { padding-left: 0; font-weight: 600 }
  .stacked td + td::before { content: attr(data-label); float: left; width: 10.3em; margin-left: -10.75em; color: var(--muted); font-size: 13px }
  .stacked td::after { content: ""; display: block; clear: left }
  #inputs thead { display: none }
  #inputs tr { display: grid; grid-template-columns: minmax(0, 1fr) auto; border-bottom: 1px solid var(--grid); padding: 4px 0 }
  #inputs td { border: 0; padding: 0 4px 0 0 }
  #inputs td:first-child { grid-column: 1 / -1; color: var(--muted); overflow-wrap: anywhere }
}
@page { margin: 14mm }
@media print {
  .tiles { grid-template-columns: repeat(auto-fit, minmax(100px, 1fr)); gap: 6px }
  .tiles > div { padding: 4px 6px }
  .tiles dt { font-size: 11px }
  body { font-size: 12px }
  main { max-width: none; padding: 0 }
  button, #keys, #readout, #cursor, #what-if:not(.answered) { display: none }
  h2, h3 { break-after: avoid }
  #drawings > div, .picture, .tiles > div, tr, li { break-inside: avoid }
  .picture svg { min-width: 0 }
  .scroll { overflow: visible }
}`;
