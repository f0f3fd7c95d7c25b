name: flaky-network
description: Links lag, narrow, stall, go dark, reset and part, while some devices sleep and others misbehave.
duration: 60s

population:
  devices: 500
  groups: 2
  delegated: 10%
beats:
  every: 10s
  ttl: 30s

events:
  - {at: 12s, for: 20s, do: latency, devices: 20%, delay: 200ms, jitter: 300ms}
  - {at: 14s, for: 12s, do: throttle, devices: 10%, bandwidth: 1KiB/s}
  - {at: 16s, for: 8s, do: stall, devices: 10%, direction: down}
  - {at: 18s, for: 6s, do: stall, devices: 5%, direction: up}
  - {at: 20s, for: 10s, do: blackhole, devices: 5%}
  - {at: 22s, for: 10s, do: reset, devices: 10%}
  - {at: 26s, for: 10s, do: reset, devices: 5%, mid_frame: yes}
  - {at: 30s, for: 8s, do: partition, devices: 15%}
  - {at: 12s, for: 35s, do: sleep, devices: 5%}
  - {at: 30s, for: 10s, do: typing-burst}

  - {at: 15s, for: 2s, do: over-budget}
  - {at: 15s, for: 25s, do: oversize-beats, devices: 2%}
  - {at: 15s, for: 25s, do: foreign-beats, devices: 2%}
  - {at: 15s, for: 25s, do: replay-beats, devices: 2%}
  - {at: 15s, for: 25s, do: forge-beats, devices: 2%}
  - {at: 15s, for: 25s, do: expired-certificate, devices: 2%}
  - {at: 15s, for: 25s, do: skew-clock, devices: 2%}
  - {at: 12s, for: 25s, do: year-ttl, devices: 2%}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
