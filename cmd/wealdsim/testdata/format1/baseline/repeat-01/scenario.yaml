format: 1
name: "smoke"
description: "A hundred devices with quick beats and a few writers, for ten seconds, with no faults."
seed: 1
duration: 3s
drain: 30s
population:
  devices: 10
  workspace_size: 10
  groups: 2
  connect_rate: 500/s
beats:
  every: 2s
  ttl: 6s
writers:
  share: 100%
  rate: 5/s
  size: 512B
relay:
  presence: "on"
require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
thresholds:
  - figure: unexpected_disconnects
    max: "0"
