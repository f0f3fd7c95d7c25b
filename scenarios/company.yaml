name: company
description: One workspace with channels. People arrive on a Monday, talk through an all-hands, and a third of the office drops off.
duration: 90s

# With channels and no workspace_size, everyone is in one workspace. --devices grows it, and the channels with it.
# The rates are means over a working day, since an age multiplies them. The events are its busy moments.
population:
  people: 150
  devices_per_person: 2
  channels:
    - {name: general, open: yes, rate: 2/min}
    - {name: activity, open: yes, rate: 10/min}  # agents write the most
    - {name: team, count: 20, size: 8, rate: 10/h}
    - {name: direct, count: 30, size: 2, rate: 2/h}
beats:
  every: 20s
  in: root
# Every channel has a rate of its own, so these are the tickets and documents in the root group.
writers:
  share: 20%
  rate: 10/h
  size: 2KiB
attestations: yes
commits: {rate: 1/day}
files: {rate: 2/day, size: 1MiB, readers: 10%}
service: {ack: 1s, delivery: 1s}  # the vendor's promise, which `capacity` and `size` then both hold to

events:
  - {name: Monday morning, at: 0s, for: 20s, do: ramp-up}
  - {name: all-hands, at: 45s, for: 10s, do: typing-burst, channel: general}
  - {name: questions, at: 50s, for: 5s, do: envelope-burst, channel: general, rate: 6/min}
  - {name: office Wi-Fi, at: 62s, for: 5s, do: drop, devices: 33%}

require: [no-silent-loss, presence-is-authentic, beats-reach-healthy-readers]
thresholds:
  - {figure: unexpected_disconnects, max: 0}
