description: |
  A pipeline of three SQS workers on one node pool. Each photo is decoded, resized to three sizes, and each size is
  published. Uploads rise from 2 to 8 a second, and then stop. They are evenly spaced, so you can check the counts by hand.
  The stages compete for nodes. To see them run short, try `--set cluster.nodes.max=2`.
manifests: [decode.yaml, resize.yaml, publish.yaml]
duration: 1h
arrivals: even
cluster:
  nodes: { cpu: 4, memory: 14Gi, min: 2, max: 12, startup: 90s }
pods: { startup: 20s, onSigterm: drain }
stages:
  - name: decode
    targets: [decode]
    load:
      - constant: 2
      - ramp: { at: 10m, for: 10m, from: 0, to: 6 }
      - ramp: { at: 35m, for: 10m, from: 0, to: -8 }
    queue: { visibilityTimeout: 2m }
    work: { time: 2s, concurrency: 4, cpu: 250m }
    next: [{ stage: resize, count: 3 }]
  - name: resize
    targets: [resize]
    queue: { visibilityTimeout: 2m }
    work: { time: 1s, concurrency: 4, cpu: 250m }
    next: [{ stage: publish, count: 1 }]
  - name: publish
    targets: [publish]
    queue: { visibilityTimeout: 2m }
    work: { time: 200ms, concurrency: 4, cpu: 50m }
expect:
  # 10 minutes at 2 a second, 10 at a mean of 5, 15 at 8 and 10 at a mean of 4 make 13,800 photos, with three sizes each.
  - stages.decode.work.completed == 13800
  - stages.publish.work.completed == 41400
  # A photo that never waits takes 2 s + 1 s + 200 ms. The target of 2 messages a pod leaves half of the slots free.
  - endToEnd.p50 >= 3.19s
  - endToEnd.p99 <= 4s
  # At the peak, 8 x 2 s = 16 photos and 24 x 1 s = 24 sizes are in flight. That asks for 8 and 12 pods of one CPU each,
  # or 8 and 11 within the HPA's tolerance. With the small pods of publish, they fill five or six nodes of 4 CPUs.
  - nodes.max >= 5
  - nodes.max <= 6
  - work.interrupted == 0
