/** One pod's call on its node's CPU. */
export interface Claim {
  /** Its CPU request. */
  readonly weight: number;
  wantedMillicores: number;
  /** Infinity while it gets all that it wants. */
  grantedMillicores: number;
  /** Called when `grantedMillicores` has changed. */
  onGrant(): void;
}

/** Linux gives a pod with no request a weight of 2, where a whole core's is 1024. */
export const LEAST_WEIGHT = 2;
const ROUNDING_MILLICORES = 1e-6;

/** The CPU of one node. When its pods want more than it has, they share it in proportion to their requests. */
export class NodeCpu {
  readonly claims: Claim[] = [];
  wantedMillicores = 0;
  weight = 0;
  private short = false;

  constructor(readonly millicores: number) {}

  add(claim: Claim): void {
    this.claims.push(claim);
    this.weight += claim.weight;
  }

  remove(claim: Claim): void {
    this.claims.splice(this.claims.indexOf(claim), 1);
    this.weight -= claim.weight;
    this.want(claim, 0);
  }

  want(claim: Claim, millicores: number): void {
    this.wantedMillicores += millicores - claim.wantedMillicores;
    claim.wantedMillicores = millicores;
    const wasShort = this.short;
    this.short = this.wantedMillicores > this.millicores + ROUNDING_MILLICORES;
    if (!this.short && !wasShort) return;
    const perWeight = this.short ? this.sharePerWeight() : Infinity;
    for (const each of this.claims) {
      const share = perWeight * each.weight;
      const granted = each.wantedMillicores > share ? share : Infinity;
      if (granted === each.grantedMillicores) continue;
      each.grantedMillicores = granted;
      each.onGrant();
    }
  }

  /** A pod that wants less than its share leaves the rest to the others, which may then satisfy another. */
  private sharePerWeight(): number {
    for (let perWeight = 0; ; ) {
      let left = this.millicores;
      let weight = 0;
      for (const claim of this.claims) {
        if (claim.wantedMillicores > perWeight * claim.weight) weight += claim.weight;
        else left -= claim.wantedMillicores;
      }
      if (weight === 0 || left / weight <= perWeight) return perWeight;
      perWeight = left / weight;
    }
  }
}
