import { quote, type SeriesInput, type Track, warn } from "./source.js";

const GAUGE =
  /Approximate|Utili[sz]ation|Percent|Depth|Backlog|(?:Queue)(?:Size|Length)|Lag\b|IteratorAge|ActiveMessages|MessageCount|Concurren|Latency|ResponseTime|messages_(?:not_)?visible/i;

/** What a metric's name and statistic say of its values, and a check that warns if they make no sense together. */
export function judgeStatistic(
  input: SeriesInput,
  metric: string,
  statistic = "",
): { kind: Track["kind"]; check: () => void } {
  const isSum = /^(?:sum|total)$/i.test(statistic);
  const countsSamples = /^(?:sample)?count$/i.test(statistic);
  const isGauge = GAUGE.test(metric);
  const check = (): void => {
    if (countsSamples) {
      const message = `${statistic} is the number of samples of ${quote(metric)} in each period, not their value.`;
      warn(input, "odd-statistic", message, "Export Maximum or Average for a level, and Sum for a count.");
    } else if (isSum && isGauge) {
      const message = `${quote(metric)} is a level, so its ${statistic} grows with the number of samples in a period.`;
      warn(input, "odd-statistic", message, "Export its Maximum or Average, unless the autoscaler reads the sum too.");
    }
  };
  if (countsSamples || (isSum && !isGauge)) return { kind: "count", check };
  return { kind: isGauge ? "level" : undefined, check };
}
