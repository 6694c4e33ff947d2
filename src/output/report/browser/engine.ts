import { inflated } from "../pack.js";
import { byId } from "./dom.js";
import type { Calls, Reply, Request } from "./worker.js";

let source: string | undefined;

/** One worker, which holds one run. */
export class Simulator {
  private readonly worker: Worker;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private calls = 0;

  constructor() {
    source ??= URL.createObjectURL(new Blob([inflated(byId("worker").textContent ?? "")], { type: "text/javascript" }));
    this.worker = new Worker(source);
    this.worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
    this.worker.onerror = () => {
      for (const [id, settle] of this.waiting) settle({ id, problem: "This browser would not run the simulation." });
    };
  }

  call<Name extends keyof Calls>(name: Name, ...inputs: Parameters<Calls[Name]>): Promise<ReturnType<Calls[Name]>> {
    const id = this.calls++;
    this.worker.postMessage({ id, name, inputs } satisfies Request);
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ value, problem }) => {
        this.waiting.delete(id);
        if (problem === undefined) resolve(value as ReturnType<Calls[Name]>);
        else reject(new Error(problem));
      });
    });
  }

  /** Calls that are under way never return. */
  stop(): void {
    this.worker.terminate();
  }
}
