// `kubectl proxy`, for as long as a command needs it. Any local process could use it, so it allows only a few reads.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { inputError } from "../../messages/problems.js";
import { type Kubectl, lastWords } from "./kubectl.js";

export interface Proxy {
  url: string;
  close(): Promise<void>;
}

/** Ends the proxy when its own input ends, which happens even if hpa-sim is killed outright. */
const WATCHDOG = `
const proxy = require("node:child_process").spawn("kubectl", JSON.parse(process.argv[1]), { stdio: ["ignore", 1, 2] });
proxy.on("exit", () => process.exit());
process.stdin.on("close", () => proxy.kill()).resume();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => proxy.kill());`;

/** `paths` are patterns of all that may be asked for. */
export async function startProxy(kubectl: Kubectl, paths: string[]): Promise<Proxy> {
  const words = [
    ...kubectl.flags,
    "proxy",
    "--address=127.0.0.1",
    "--port=0",
    `--accept-paths=${paths.map((path) => `^${path}$`).join(",")}`,
    "--reject-methods=^[^G]",
  ];
  const child = spawn(process.execPath, ["--input-type=commonjs", "--eval", WATCHDOG, JSON.stringify(words)]);
  const ended = once(child, "close");
  let [output, said] = ["", ""];
  child.stderr.on("data", (piece) => {
    said = `${said}${piece}`.slice(-2000);
  });
  const started = new Promise<string>((resolve) =>
    child.stdout.on("data", (piece) => {
      output += piece;
      const [, address] = /(127\.0\.0\.1:\d+)\s/.exec(output) ?? [];
      if (address) resolve(address);
    }),
  );
  const address = await Promise.race([started, ended]);
  if (typeof address !== "string")
    throw inputError(
      "kubectl-error",
      `kubectl proxy did not start: ${lastWords(said)}.`,
      "Forward Prometheus' port yourself, and give --prometheus URL.",
    );
  return {
    url: `http://${address}`,
    close: async () => {
      child.stdin.destroy();
      await ended;
    },
  };
}
