import type { RandomStream } from "../../../sim/random.js";
import type { ServiceSettings } from "../service-settings.js";
import type { Worker } from "./worker.js";

/** The endpoints of a service, and the choice among them. */
export class Balancer {
  readonly endpoints: Worker[] = [];
  /** By a worker's id, its place among the endpoints, or -1. */
  private readonly places: number[] = [];
  private turn = 0;
  /** For `leastBusy`: a tree whose leaves are the endpoints' open requests, and whose other nodes hold the least below. */
  private loads = new Float64Array(0);
  private stale = true;

  constructor(
    private readonly balancing: ServiceSettings["balancing"],
    private readonly random: RandomStream,
  ) {}

  add(worker: Worker): void {
    if (this.places[worker.id] >= 0) return;
    this.places[worker.id] = this.endpoints.push(worker) - 1;
    this.stale = true;
  }

  remove(worker: Worker): void {
    const { endpoints, places } = this;
    if (!(places[worker.id] >= 0)) return;
    endpoints.splice(places[worker.id], 1);
    for (let place = places[worker.id]; place < endpoints.length; place++) places[endpoints[place].id] = place;
    places[worker.id] = -1;
    this.stale = true;
  }

  /** Call it whenever the number of requests in a worker has changed. */
  update(worker: Worker): void {
    if (this.stale || !(this.places[worker.id] >= 0)) return;
    const { loads } = this;
    let node = (loads.length >> 1) + this.places[worker.id];
    for (let least = worker.busy + worker.buffered; node > 0 && loads[node] !== least; node >>= 1) {
      loads[node] = least;
      least = Math.min(least, loads[node ^ 1]);
    }
  }

  choose(): Worker | undefined {
    const { endpoints } = this;
    const count = endpoints.length;
    if (count === 0) return undefined;
    if (this.balancing === "random") return endpoints[this.random.below(count)];
    this.turn = (this.turn + 1) % count;
    return endpoints[this.balancing === "roundRobin" ? this.turn : this.leastBusyFrom(this.turn)];
  }

  /** Among equals, the first from this place on, so that they take turns. */
  private leastBusyFrom(place: number): number {
    if (this.stale) this.rebuild();
    const { loads } = this;
    const leaves = loads.length >> 1;
    let node = leaves + place;
    while (loads[node] > loads[1]) {
      // On to the next subtree on the right. Past the last, this comes to the root, and so starts again on the left.
      while (node & 1) node >>= 1;
      node++;
    }
    while (node < leaves) node = loads[2 * node] === loads[1] ? 2 * node : 2 * node + 1;
    return node - leaves;
  }

  private rebuild(): void {
    const leaves = 2 ** Math.ceil(Math.log2(this.endpoints.length));
    const loads = new Float64Array(2 * leaves).fill(Infinity);
    for (const [place, { busy, buffered }] of this.endpoints.entries()) loads[leaves + place] = busy + buffered;
    for (let node = leaves - 1; node > 0; node--) loads[node] = Math.min(loads[2 * node], loads[2 * node + 1]);
    this.loads = loads;
    this.stale = false;
  }
}
