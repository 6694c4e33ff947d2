// Seeded chance for the made-up cluster, which takes nothing from the simulator.
import seedrandom from "seedrandom";

export function chance(name) {
  const uniform = seedrandom.alea(name);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return {
    uniform,
    normal,
    between: (low, high) => low + (high - low) * uniform(),
    pick: (...values) => values[Math.floor(uniform() * values.length)],
    lognormal: (mean, sigma) => mean * Math.exp(sigma * normal() - (sigma * sigma) / 2),
  };
}
