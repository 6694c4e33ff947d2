// Neither package has types of its own.
declare module "jstat" {
  const jStat: { studentt: { inv(share: number, freedom: number): number } };
  export default jStat;
}

declare module "vega-statistics" {
  export function quantileNormal(share: number): number;
  export function regressionLinear<T>(
    data: T[],
    x: (item: T) => number,
    y: (item: T) => number,
  ): { coef: [number, number]; rSquared: number };
}
