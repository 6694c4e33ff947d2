// Runs Helm or Kustomize on a copy of a folder, so that no trial touches the user's files.

import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { attempt } from "es-toolkit";
import { onExit } from "signal-exit";
import type { Field } from "../../input/files/field.js";
import { readYaml } from "../../input/files/yaml.js";
import { REDACTED, withoutCredentials } from "../../input/manifest/credentials.js";
import { inputError } from "../../messages/problems.js";
import { ownText } from "./files.js";
import type { Texts } from "./repository.js";

const MOST_BYTES = 256 * 2 ** 20;

export class Scratch {
  /** The copy. */
  readonly folder: string;
  private readonly root = mkdtempSync(join(tmpdir(), "hpa-sim-"));
  private readonly forget = onExit(() => this.remove());

  /** The folders around the copy are links to the real ones, so that a path such as ../../base still leads there. */
  constructor(private readonly original: string) {
    const real = realpathSync(original);
    const mirrored = (path: string): string => join(this.root, "tree", relative(parse(real).root, path));
    this.folder = mirrored(real);
    cpSync(real, this.folder, {
      recursive: true,
      dereference: true,
      filter: (path) => ![".git", "node_modules"].includes(basename(path)) && path !== this.root && existsSync(path),
    });
    for (let inner = real; dirname(inner) !== inner; inner = dirname(inner))
      for (const name of attempt(() => readdirSync(dirname(inner)))[1] ?? [])
        if (name !== basename(inner))
          attempt(() => symlinkSync(join(dirname(inner), name), join(mirrored(dirname(inner)), name), "junction"));
  }

  /** Where a file stands in the copy. One from outside the folder gets a place of its own. */
  pathOf(path: string): string {
    const inside = relative(this.original, path);
    return inside.startsWith("..")
      ? join(this.root, encodeURIComponent(resolve(path)).slice(-200))
      : join(this.folder, inside);
  }

  /** Does the work while the copy has these texts. */
  with<T>(texts: Texts, work: () => T): T {
    const originals = [...texts.keys()].map((path): [string, string | undefined] => [
      this.pathOf(path),
      ownText(this.pathOf(path)),
    ]);
    for (const [path, text] of texts) {
      mkdirSync(dirname(this.pathOf(path)), { recursive: true });
      writeFileSync(this.pathOf(path), text);
    }
    try {
      return work();
    } finally {
      for (const [path, text] of originals) {
        if (text === undefined) rmSync(path);
        else writeFileSync(path, text);
      }
    }
  }

  /** The documents that the first of these commands which is installed prints. No error repeats a `hidden` text. */
  documentsFrom(commands: string[][], hidden: string[] = []): Field[] {
    for (const [program, ...words] of commands) {
      const { status, stdout, stderr, error } = spawnSync(program, words, { encoding: "utf8", maxBuffer: MOST_BYTES });
      if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOENT") continue;
      if (status === 0) return readYaml({ name: `<${program}>`, text: stdout });
      const said = withoutCredentials(
        "",
        hidden
          .reduce((text, each) => text.replaceAll(each, REDACTED), String(error ?? stderr))
          .replaceAll(this.folder, this.original)
          .replace(/\s+/g, " ")
          .trim(),
      ).slice(0, 500);
      throw inputError(
        "render-failed",
        `${program} cannot render ${this.original}: ${said}`,
        "No file was changed. Get it to render by itself first.",
      );
    }
    throw inputError(
      "no-program",
      `${this.original} cannot be rendered, because ${commands[0][0]} is not on the path.`,
      "Install it.",
    );
  }

  remove(): void {
    this.forget();
    rmSync(this.root, { recursive: true, force: true });
  }
}
