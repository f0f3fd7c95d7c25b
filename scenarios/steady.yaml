name: steady
description: Beats every 20 seconds beside writers, with no faults. The base for capacity and comparisons.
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

require: [no-silent-loss, presence-is-authentic, beats-reach-healthy-readers]
thresholds:
  - {figure: unexpected_disconnects, max: 0}
