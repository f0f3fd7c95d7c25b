name: smoke
description: A hundred devices with quick beats and a few writers, for ten seconds, with no faults.
duration: 10s

population:
  devices: 100
  workspace_size: 10
  groups: 2
beats:
  every: 2s
  ttl: 6s
writers:
  share: 30%
  rate: 1/s

require: [no-silent-loss, presence-is-authentic, beats-reach-healthy-readers]
thresholds:
  - {figure: unexpected_disconnects, max: 0}
