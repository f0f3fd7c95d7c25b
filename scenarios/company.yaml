name: company
description: One workspace with channels. People arrive on a Monday, type through an all-hands, and a third of the office drops off.
duration: 90s

# With channels and no workspace_size, everyone is in one workspace, which --devices grows.
population:
  devices: 300
  devices_per_person: 2
  channels:
    - {name: all-hands, size: 4094}  # everyone, however many that is
    - {name: department, count: 4, size: 40}
    - {name: team, count: 20, size: 8}
    - {name: direct, count: 15, size: 2}
beats:
  every: 20s
  in: root
writers:
  share: 20%
  rate: 6/min

events:
  - {at: 0s, for: 20s, do: ramp-up}
  - {at: 45s, for: 10s, do: typing-burst, channel: all-hands}
  - {at: 62s, for: 5s, do: drop, devices: 33%}

require: [no-silent-loss, presence-is-authentic, beats-reach-healthy-readers]
thresholds:
  - {figure: unexpected_disconnects, max: 0}
