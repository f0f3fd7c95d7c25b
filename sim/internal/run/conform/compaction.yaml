name: conform-compaction
description: Groups that have a history are compacted under load, while one device is away.
duration: 6s

population: {devices: 6, groups: 2, history: 600}
writers: {share: 50%, rate: 4/s}
commits: {rate: 1/s, history: 5, size: 200}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 500ms, for: 4s, do: drop, count: 1}
  - {at: 2s, do: compact}

require:
  - compaction-keeps-what-it-must
