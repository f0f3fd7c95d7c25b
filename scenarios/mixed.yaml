name: mixed
description: Devices beat beside writers while probes stall and beats and envelopes burst.
duration: 60s

population:
  devices: 2000
  workspace_size: 25
beats:
  every: 20s
writers:
  share: 20%
  rate: 6/min
  size: 512B

events:
  # A reader stops, and beats alone fill its queue. It must not be downgraded.
  - {at: 14s, for: 13s, do: stall-probe, among: beats}
  # Another stops among envelopes. It must be downgraded, and told.
  - {at: 14s, for: 13s, do: stall-probe, among: envelopes}
  # Everyone beats more often, within budget, and one device goes past its budget.
  - {at: 31s, for: 18s, do: beat-burst, rate: 6/min}
  - {at: 31s, do: spend-budget}
  - {at: 52s, for: 4s, do: envelope-burst, rate: 18/min}

require:
  - no-silent-loss
  - shedding-never-downgrades
  - presence-never-starves-envelopes
  - downgrade-is-told
  - presence-is-authentic
  - beats-reach-healthy-readers
thresholds:
  - {figure: unexpected_disconnects, max: 0}
