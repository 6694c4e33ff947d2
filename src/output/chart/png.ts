// Draws an SVG with a renderer and a font that come with the package, so the machine needs neither.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { initWasm, Resvg } from "@resvg/resvg-wasm";

const SCRIPTS = ["latin", "latin-ext", "greek", "cyrillic"];
/** Twice the size stays sharp on a dense screen. */
const ZOOM = 2;

let fonts: Promise<Uint8Array[]> | undefined;

export async function pngOf(svg: string): Promise<Uint8Array> {
  fonts ??= start();
  const font = { fontBuffers: await fonts, defaultFontFamily: "Arimo", sansSerifFamily: "Arimo" };
  const renderer = new Resvg(svg, { font, fitTo: { mode: "zoom", value: ZOOM } });
  const image = renderer.render();
  try {
    return image.asPng();
  } finally {
    image.free();
    renderer.free();
  }
}

async function start(): Promise<Uint8Array[]> {
  const read = (path: string): Buffer => readFileSync(createRequire(import.meta.url).resolve(path));
  await initWasm(read("@resvg/resvg-wasm/index_bg.wasm"));
  return SCRIPTS.flatMap((script) =>
    [400, 700].map((weight) => read(`@fontsource/arimo/files/arimo-${script}-${weight}-normal.woff2`)),
  );
}
