// Neither package has types of its own.
declare module "jstat" {
  const jStat: { studentt: { inv(share: number, freedom: number): number } };
  export default jStat;
}

declare module "vega-statistics" {
  export function quantileNormal(share: number): number;
}
