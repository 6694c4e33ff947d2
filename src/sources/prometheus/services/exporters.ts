// The well-known exporters of requests. Of several series for one role, the first that has data is used.

import { literal } from "../../../input/manifest/queues.js";
import { ofOwnPods, type PrometheusNames, podMatcher } from "../kubernetes.js";
import { like, loosely, narrowed, type Selector, same, selector } from "../promql.js";
import type { ExporterSeries } from "../traffic.js";

const SERVER_ERROR = "5..";
/** gRPC's codes for a fault of the server: unknown, deadline exceeded, unimplemented, internal, unavailable, data loss. */
const GRPC_ERROR = "2|4|12|13|14|15";
/** Envoy's flags for a request that the server's proxy did not answer, and so has not counted. */
const NEVER_ANSWERED = ".*(UF|UH|UO|UC|NR|NC).*";

/** `services` send requests to no other workload. */
export function istio({ namespace, name }: PrometheusNames, services: string[]): ExporterSeries[] {
  const labels = { destination_workload_namespace: namespace, destination_workload: name };
  const whole = selector("istio_requests_total", labels);
  // With no pod to send it to, the caller knows only the Service.
  const unplaced = selector(
    whole.name,
    { destination_workload: "unknown", destination_service_namespace: namespace },
    like("destination_service_name", literal(...services)),
  );
  const lost = [whole, ...(services.length > 0 ? [unplaced] : [])].map((each) =>
    narrowed(each, same("reporter", "source"), like("response_flags", NEVER_ANSWERED)),
  );
  const marks = [like("response_code", `${SERVER_ERROR}|0`), like("grpc_response_status", GRPC_ERROR)];
  return ["destination", "waypoint", "source"].flatMap((reporter): ExporterSeries[] => [
    {
      role: "arrivals",
      selector: narrowed(whole, same("reporter", reporter)),
      also: { selectors: lost, whole },
      failures: { marks },
    },
    {
      role: "latency",
      selector: selector("istio_request_duration_milliseconds_bucket", { reporter, ...labels }),
      unitSeconds: 0.001,
    },
  ]);
}

/** The controller's own `namespace` and `service` usually push the backend's aside. */
export function nginx({ namespace }: PrometheusNames, services: string[]): ExporterSeries[] {
  return [
    { place: { exported_namespace: namespace }, service: "exported_service" },
    { place: { exported_namespace: namespace, exported_service: "" }, service: "service" },
    { place: { namespace, exported_namespace: "" }, service: "service" },
  ].flatMap(({ place, service }): ExporterSeries[] => {
    const of = (name: string): Selector =>
      selector(`nginx_ingress_controller_${name}`, place, like(service, literal(...services)));
    return [
      {
        role: "arrivals",
        selector: of("requests"),
        ownLabels: [service],
        failures: { marks: [like("status", SERVER_ERROR)] },
      },
      { role: "latency", selector: of("request_duration_seconds_bucket") },
    ];
  });
}

/** The ingress controllers call a backend NAMESPACE_SERVICE_PORT or NAMESPACE_svc_SERVICE_PORT. */
export function haproxyIngress({ namespace = "" }: PrometheusNames, services: string[]): ExporterSeries[] {
  return haproxy(`${literal(namespace)}_(svc_)?(${literal(...services)})_[^_]+`);
}

/** One that is set up by hand may stand in front of an ingress. */
export function plainHaproxy({ name }: PrometheusNames, services: string[]): ExporterSeries[] {
  return services.includes(name) ? haproxy(literal(name)) : [];
}

function haproxy(backends: string): ExporterSeries[] {
  return ["http_requests_total", "http_responses_total"].flatMap((rest) =>
    ["proxy", "backend"].map((label): ExporterSeries => {
      const of = (ending: string): Selector => selector(`haproxy_backend_${ending}`, {}, like(label, backends));
      return {
        role: "arrivals",
        selector: of(rest),
        failures: { marks: [same("code", "5xx")], selector: of("http_responses_total") },
      };
    }),
  );
}

const HISTOGRAM_UNITS = {
  http_request_duration_seconds: 1,
  http_server_requests_seconds: 1,
  http_server_request_duration_seconds: 1,
  http_server_duration_milliseconds: 0.001,
};
const STATUS_LABELS = ["code", "status", "status_code", "http_status_code", "http_response_status_code"];
/** As Prometheus' older sample configuration, and OpenTelemetry, call a pod. */
const POD_ALIASES = [
  undefined,
  { namespace: "kubernetes_namespace", pod: "kubernetes_pod_name" },
  { namespace: "k8s_namespace_name", pod: "k8s_pod_name" },
];

/** The histograms of Prometheus' client libraries, Spring and OpenTelemetry, and the usual counter. Each may count only some of the requests. */
export function application(subject: PrometheusNames, services: string[]): ExporterSeries[][] {
  const { namespace = "" } = subject;
  const filter = (query: string, seconds: number): string => ofOwnPods(subject, query, seconds);
  const names = literal(...services);
  const byName = [
    ...["service", "app", "job"].map((label) => [same("namespace", namespace), like(label, names)]),
    // OpenTelemetry's series have only `job`, unless more is promoted.
    [
      same("namespace", ""),
      loosely("k8s_namespace_name", namespace),
      like("job", `(${literal(namespace)}/)?(${names})`),
    ],
  ];
  const owners: (Omit<Selector, "name"> & Pick<ExporterSeries, "filter">)[] = [
    ...POD_ALIASES.map((aliases) => ({
      aliases,
      filter,
      matchers: [same("namespace", namespace), podMatcher(subject)],
    })),
    ...(services.length > 0 ? byName.map((matchers) => ({ matchers })) : []),
  ];
  const failures = { marks: STATUS_LABELS.map((label) => like(label, SERVER_ERROR)) };
  const of = (role: "arrivals" | "latency", name: string, unitSeconds?: number): ExporterSeries[] =>
    owners.map(({ filter, ...owner }) => ({ role, selector: { ...owner, name }, filter, failures, unitSeconds }));
  return [
    ...Object.entries(HISTOGRAM_UNITS).map(([name, unit]) => [
      ...of("arrivals", `${name}_count`),
      ...of("latency", `${name}_bucket`, unit),
    ]),
    of("arrivals", "http_requests_total"),
  ];
}
