import { RandomStream } from "../../../sim/random.js";
import type { ServiceSettings } from "../service-settings.js";
import type { StationContext } from "../station.js";
import { Balancer } from "./balancer.js";
import type { Worker } from "./worker.js";

/** Finds the pod for each request: through a client's connection if it keeps one, and by a canary's weight if there is one. */
export class Router {
  private readonly stable: Balancer;
  private readonly canary: Balancer;
  private isCanary: (worker: Worker) => boolean = () => false;
  private canaryShare = 0;
  private readonly connections: { worker: Worker | undefined; untilSeconds: number }[];
  private readonly maxAgeSeconds: number;
  private readonly random: RandomStream;
  private connected = false;
  private turn = 0;

  /** With `even`, the clients take turns. Otherwise each request comes from any of them. */
  constructor(
    { balancing, connections }: ServiceSettings,
    private readonly even: boolean,
    { seed, streamPrefix }: StationContext,
  ) {
    const choices = new RandomStream(seed, `${streamPrefix}balancing`);
    this.stable = new Balancer(balancing, choices);
    this.canary = new Balancer(balancing, choices);
    this.connections = Array.from({ length: connections?.count ?? 0 }, () => ({ worker: undefined, untilSeconds: 0 }));
    this.maxAgeSeconds = connections?.maxAgeSeconds ?? Infinity;
    this.random = new RandomStream(seed, `${streamPrefix}routing`);
  }

  add(worker: Worker): void {
    (this.isCanary(worker) ? this.canary : this.stable).add(worker);
  }

  remove(worker: Worker): void {
    this.stable.remove(worker);
    this.canary.remove(worker);
  }

  /** Call it whenever the number of requests in a worker has changed. */
  update(worker: Worker): void {
    this.stable.update(worker);
    this.canary.update(worker);
  }

  split(isCanary: (worker: Worker) => boolean, share: number): void {
    const workers = [...this.stable.endpoints, ...this.canary.endpoints];
    this.isCanary = isCanary;
    this.canaryShare = share;
    for (const worker of workers) {
      this.remove(worker);
      this.add(worker);
    }
  }

  choose(nowSeconds: number): Worker | undefined {
    return this.connections.length === 0 ? this.balance() : this.throughConnection(nowSeconds);
  }

  /** The pods that get requests and have no connection. Before the first request, no client has looked for one. */
  unconnectedPods(): number {
    const connected = new Set(this.connections.map(({ worker }) => worker));
    const idle = (worker: Worker): boolean => worker.taking && !connected.has(worker);
    return this.connected ? [...this.stable.endpoints, ...this.canary.endpoints].filter(idle).length : 0;
  }

  private balance(): Worker | undefined {
    return (this.canaryShare > 0 && this.random.uniform() < this.canaryShare ? this.canary : this.stable).choose();
  }

  private throughConnection(nowSeconds: number): Worker | undefined {
    const { connections, maxAgeSeconds, random } = this;
    // The clients were there before their first request, so their connections are of all ages.
    for (const [index, connection] of this.connected ? [] : connections.entries()) {
      connection.worker = this.balance();
      connection.untilSeconds = nowSeconds + (maxAgeSeconds * (index + 0.5)) / connections.length;
    }
    this.connected = true;
    this.turn = this.even ? (this.turn + 1) % connections.length : random.below(connections.length);
    const connection = connections[this.turn];
    // A pod that turns unready keeps its connections. One that stops listening closes them.
    if (!connection.worker?.taking || nowSeconds >= connection.untilSeconds) {
      connection.worker = this.balance();
      connection.untilSeconds = nowSeconds + maxAgeSeconds;
    }
    return connection.worker;
  }
}
