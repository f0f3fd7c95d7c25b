name: upkeep
description: The drill for a team's relay that is a year old. Files are shared while the janitor runs, a backup is taken and restored, and the log is compacted.
duration: 390s
drain: 3min
age: 12mo

population:
  people: 30
  devices_per_person: 2
  connect_rate: 4/s
  channels:
    - {name: general, open: yes, rate: 20/h}
    - {name: activity, open: yes, rate: 60/h}
    - {name: team, count: 4, size: 6, rate: 6/h}
    - {name: direct, count: 8, size: 2, rate: 2/h}
writers:
  share: 50%
  rate: 1/h
  size: 2KiB
attestations: yes
commits: {rate: 1/day}
files: {rate: 2/day, size: 1MiB, readers: 20%}
relay: {janitor_interval: 10s, unclaimed_grace: 20s}  # a quarter of an hour and a day, as shipped
service: {ack: 1s, delivery: 1s, return: 5min}

events:
  - {name: a busy channel, at: 0s, for: 390s, do: envelope-burst, channel: general, rate: 2/min}
  - {name: shared file, at: 2s, do: file-burst, channel: general, count: 1, size: 1MiB, readers: 20%}
  - {name: backup, at: 35s, do: back-up}
  - {name: later file, at: 65s, do: file-burst, channel: team, count: 1, size: 1MiB, readers: 20%}
  - {name: leaver, at: 70s, do: leave}
  - {name: restore, at: 90s, do: restore}
  - {name: compaction, at: 5min, do: compact}
