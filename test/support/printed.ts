// The commands that a page offers to its reader.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { unescape as unescaped } from "es-toolkit";
import { BIN, NODE_FLAGS } from "./index.js";

/** A bare name, such as `hpa-sim plan`, only points to a command. */
export function commandsOn(page: string): string[] {
  const shown = readFileSync(page, "utf8").replace(/<script[\s\S]*?<\/script>/g, "");
  const blocks = [...shown.matchAll(/<(pre|code)>(hpa-sim [\s\S]*?)<\/\1>/g)];
  return blocks.flatMap(([, , text]) => unescaped(text).split("\n")).filter((line) => line.split(" ").length > 2);
}

/** As a shell runs it. A status of 1 is an answer, and more is a refusal. */
export function refusalOf(command: string, cwd: string): string | undefined {
  const line = command.replace("hpa-sim", [process.execPath, ...NODE_FLAGS, BIN].map((word) => `'${word}'`).join(" "));
  const { status, stderr } = spawnSync("sh", ["-c", line], { cwd, encoding: "utf8" });
  return status !== null && status < 2 ? undefined : `${command}\n${stderr}`;
}
