name: conform-read-only
description: The relay is read-only and carries no calls. It refuses every write and every call, and still serves readers.
duration: 1s

population: {devices: 4}
beats: {every: 1s}
writers: {share: 0%}
relay: {read_only: yes, calls: off}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 0s, do: probe-refusals}

require: [wrong-frames-are-refused]
