/** The least whole number above `fails`, up to `passes`, that passes. Neither end is tried. */
export async function leastThatPasses(
  fails: number,
  passes: number,
  test: (value: number) => Promise<boolean>,
): Promise<number> {
  let [low, high] = [fails, passes];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (await test(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The same with no known upper end: it doubles from `first` up to `most`. Undefined if none passes. */
export async function leastFrom(
  first: number,
  most: number,
  test: (value: number) => Promise<boolean>,
): Promise<number | undefined> {
  for (let [fails, value] = [0, Math.min(most, Math.max(1, first))]; fails < most; ) {
    if (await test(value)) return leastThatPasses(fails, value, test);
    [fails, value] = [value, Math.min(most, value * 2)];
  }
  return undefined;
}
