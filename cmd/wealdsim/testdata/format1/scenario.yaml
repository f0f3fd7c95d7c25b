# Every key and every kind of event of format 1.
format: 1
name: everything
description: A scenario that later releases must read.
seed: 7
duration: 5min
drain: 45s
population:
  devices: 1,000
  workspaces: [{size: 5, share: 20%}, {size: 40, share: 80%}]
  groups: 2
  version_1: 5%
  delegated: 10%
  connect_rate: 250/s
  history: 100
beats: {every: 20s, ttl: 60s}
writers: {share: 20%, rate: 12/min, size: 1KiB}
relay: {presence: on}
events:
  - {at: 0s, for: 10s, do: ramp-up, devices: 50%}
  - {at: 0s, do: probe-limits}
  - {at: 15s, do: probe-trace}
  - {at: 15s, do: probe-refusals}
  - {at: 40s, for: 15s, do: beat-burst, rate: 10/min, ramp_to: 40/min, size: 512B}
  - {at: 40s, do: spend-budget, envelopes: 10}
  - {at: 60s, for: 5s, do: envelope-burst, rate: 1/s, size: 2KiB}
  - {at: 60s, for: 5s, do: typing-burst}
  - {at: 70s, do: beats-at-once}
  - {at: 75s, for: 15s, do: stall-probe, among: beats, volume: 8MiB, meanwhile: send-envelope}
  - {at: 75s, for: 15s, do: stall-probe, among: envelopes, quiet: yes, bandwidth: 64KiB/s}
  - {at: 120s, for: 10s, do: latency, delay: 100ms, jitter: 50ms, direction: up}
  - {at: 120s, for: 10s, do: throttle, bandwidth: 2KiB/s}
  - {at: 120s, for: 10s, do: stall}
  - {at: 120s, for: 10s, do: blackhole}
  - {at: 120s, for: 10s, do: reset, mid_frame: yes}
  - {at: 120s, for: 10s, do: partition}
  - {at: 140s, for: 30s, do: churn, rate: 1/min, away: 5s}
  - {at: 140s, for: 5s, do: drop, devices: 20%}
  - {at: 140s, for: 20s, do: sleep}
  - {at: 180s, for: 2s, do: over-budget}
  - {at: 180s, for: 10s, do: oversize-beats}
  - {at: 180s, for: 10s, do: replay-beats}
  - {at: 180s, for: 10s, do: forge-beats}
  - {at: 180s, for: 10s, do: expired-certificate}
  - {at: 180s, for: 10s, do: foreign-beats}
  - {at: 180s, for: 10s, do: skew-clock, skew: -1m}
  - {at: 180s, for: 10s, do: year-ttl}
  - {at: 200s, for: 1s, do: kill-relay}
  - {at: 220s, for: 2s, do: pause-relay}
  - {at: 240s, for: 2s, do: pause-database}
  - {at: 260s, for: 1s, do: restart-database}
require: [no-silent-loss, limits-hold]
allow_fail: [downgrade-is-told]
thresholds:
  - {figure: ack.p99, max: 2s, abort: yes}
  - {figure: envelopes_acked, min: 100}
