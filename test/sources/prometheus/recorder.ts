// Writes made-up series in the OpenMetrics format. Times are seconds from START.
export const START = Date.parse("2026-12-20T00:00:00Z") / 1000;
export const HOUR = 3600;
export const shop = { namespace: "shop" };

export function recorder() {
  const lines = [];
  /** A sample every 15 s, wherever `valueAt` gives a number. */
  function series(name, labels, valueAt, { until = HOUR, every = 15, phase = 3 } = {}) {
    const pairs = Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    for (let at = 0; at <= until; at += every) {
      const value = typeof valueAt === "function" ? valueAt(at) : valueAt;
      if (typeof value === "number") lines.push(`${name}{${pairs}} ${value} ${START + at + phase}`);
    }
  }
  function workload(name, replicas, labels = {}, options = {}) {
    for (const rest of ["spec_replicas", "status_replicas_ready"])
      series(`kube_deployment_${rest}`, { ...shop, deployment: name, ...labels }, replicas, options);
  }
  function hpaSeries(name, rest, labels, valueAt, options = {}) {
    series(
      `kube_horizontalpodautoscaler_${rest}`,
      { ...shop, horizontalpodautoscaler: name, ...labels },
      valueAt,
      options,
    );
  }
  function onCpu(name, percent = 50, options = {}) {
    workload(name, 2, {}, options);
    hpaSeries(
      name,
      "status_target_metric",
      { metric_name: "cpu", metric_target_type: "utilization" },
      percent,
      options,
    );
  }
  return { series, workload, hpaSeries, onCpu, text: () => `${lines.join("\n")}\n# EOF\n` };
}
