name: conform
description: One short probe for each promise that a relay makes.
duration: 88s
# The table of probes takes longer on a relay whose frames are slow to arrive.
drain: 4min

population:
  devices: 200
  workspace_size: 20
  version_1: 10%
  delegated: 10%
beats: {every: 5s, ttl: 15s}
writers: {share: 20%, rate: 30/min}
commits: {rate: 6/min}
# The janitor then takes an unclaimed upload well within the run.
relay: {janitor_interval: 5s, unclaimed_grace: 15s}

events:
  - {at: 2s, do: probe-trace}
  - {at: 2s, do: probe-trace, of: signals}
  - {at: 2s, do: probe-trace, of: media}
  - {at: 10s, for: 10s, do: forge-beats}
  - {at: 10s, for: 10s, do: replay-beats}
  - {at: 10s, for: 10s, do: expired-certificate}
  - {at: 10s, for: 10s, do: year-ttl}
  - {at: 0s, for: 64s, do: probe-queue}
  # This waits for the start of a minute of the clock, and then spends a whole envelope allowance.
  - {at: 0s, do: spend-budget, envelopes: 6000}
  - {at: 12s, for: 6s, do: stall-probe, among: envelopes, quiet: yes}
  # This sheds more bytes than a queue holds, which must leave its room as it was.
  - {at: 44s, for: 10s, do: stall-probe, among: media}
  - {at: 20s, do: probe-catch-up}
  - {at: 24s, do: file-burst, devices: 2%, size: 300KiB, readers: 50%}
  - {at: 30s, do: probe-removal}
  # What compares latencies comes last, when the floods and the other parts are over.
  - {at: 72s, for: 9s, do: beat-burst, rate: 45/min}
  - {at: 81s, do: probe-calls}
  - {at: 83s, for: 5s, do: stall-probe, among: envelopes}
