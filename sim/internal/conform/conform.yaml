name: conform
description: One short probe for each promise that presence makes.
duration: 66s
# The last probe waits for the start of a minute of the clock, and then spends a whole envelope allowance.
drain: 110s

population:
  devices: 200
  workspace_size: 20
  version_1: 10%
  delegated: 10%
beats: {every: 5s, ttl: 15s}
writers: {share: 20%, rate: 30/min}

events:
  - {at: 0s, do: probe-limits}
  - {at: 2s, do: probe-trace}
  - {at: 3s, do: probe-refusals}
  - {at: 10s, for: 10s, do: forge-beats}
  - {at: 10s, for: 10s, do: replay-beats}
  - {at: 10s, for: 10s, do: expired-certificate}
  - {at: 10s, for: 10s, do: year-ttl}
  - {at: 10s, for: 12s, do: stall-probe, among: beats}
  - {at: 10s, for: 12s, do: stall-probe, among: envelopes, quiet: yes}
  - {at: 23s, for: 8s, do: stall-probe, among: beats, meanwhile: receive-envelope}
  - {at: 30s, for: 8s, do: stall-probe, among: beats, meanwhile: send-envelope}
  - {at: 37s, for: 8s, do: stall-probe, among: beats, meanwhile: send-oversize-beat}
  - {at: 50s, for: 15s, do: beat-burst, rate: 45/min}
  - {at: 66s, do: spend-budget, envelopes: 6000}
