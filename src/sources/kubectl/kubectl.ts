// Runs the user's own kubectl, so that every way of logging in works. It only ever reads.

import { execFile } from "node:child_process";
import { attempt } from "es-toolkit";
import { onExit } from "signal-exit";
import { z } from "zod";
import { withoutCredentials } from "../../input/manifest/credentials.js";
import { inputError } from "../../messages/problems.js";

export interface Outcome {
  output: string;
  /** Set if kubectl failed: the last thing that it said. */
  failure?: string;
}

const MOST_BYTES = 500 * 2 ** 20;
const CONFIG = z.object({
  contexts: z.array(z.object({ name: z.string(), context: z.object({ namespace: z.string().optional() }) })),
});

export class Kubectl {
  private constructor(
    /** Undefined inside a pod, which needs none. */
    readonly context: string | undefined,
    /** The context's own. */
    readonly namespace: string | undefined,
    private readonly timeoutSeconds: number,
  ) {}

  /** The context is fixed here, so that switching to another during a scan cannot mix two clusters. */
  static async open(stated: string | undefined, timeoutSeconds: number): Promise<Kubectl> {
    const { output, failure } = await run(["config", "view", "--minify", "--output=json", ...contextFlag(stated)]);
    const [found] = CONFIG.safeParse(attempt(() => JSON.parse(output))[1]).data?.contexts ?? [];
    if (found || (stated === undefined && process.env.KUBERNETES_SERVICE_HOST))
      return new Kubectl(found?.name, found?.context.namespace, timeoutSeconds);
    throw inputError(
      "kubectl-error",
      `kubectl has no cluster to ask: ${failure ?? "it has no context"}.`,
      "Pick one with --context, or give the manifests and one of --prometheus URL, --cloudwatch and --datadog.",
    );
  }

  get cluster(): string {
    return this.context === undefined ? "this cluster" : `the context ${this.context}`;
  }

  get flags(): string[] {
    return contextFlag(this.context);
  }

  run(...words: string[]): Promise<Outcome> {
    // Any flag for the connection makes kubectl ignore a pod's own credentials.
    const timeout = this.context === undefined ? [] : [`--request-timeout=${Math.ceil(this.timeoutSeconds)}s`];
    return run([...this.flags, ...timeout, ...words]);
  }
}

function contextFlag(context: string | undefined): string[] {
  return context === undefined ? [] : [`--context=${context}`];
}

export function lastWords(text: string): string {
  const line = text.trim().split("\n").at(-1) ?? "";
  return withoutCredentials("", line.replace(/^error: |\.$/gi, "")).slice(0, 400);
}

function run(words: string[]): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = execFile("kubectl", words, { maxBuffer: MOST_BYTES }, (error, output, said) => {
      forget();
      if (error?.code !== "ENOENT")
        return resolve({ output, failure: error ? lastWords(said) || String(error.code ?? error.signal) : undefined });
      const hint = "Install it, or give the manifests and one of --prometheus URL, --cloudwatch and --datadog.";
      reject(inputError("no-kubectl", "The cluster cannot be asked, because kubectl is not on the path.", hint));
    });
    // A prompt for a password would wait for ever.
    child.stdin?.end();
    const forget = onExit(() => void child.kill());
  });
}
