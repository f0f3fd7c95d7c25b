name: team
description: The size that the relay is made for, after a year. Thirty people at work, with a new hire, a shared file and someone who leaves.
duration: 170s
age: 12mo

population:
  people: 30
  devices_per_person: 2
  connect_rate: 4/s  # every device that connects has the relay read a year's groups
  channels:
    - {name: general, open: yes, rate: 20/h}
    - {name: activity, open: yes, rate: 60/h}  # agents write the most
    - {name: team, count: 4, size: 6, rate: 6/h}
    - {name: direct, count: 8, size: 2, rate: 2/h}
# These are the tickets and documents in the root group.
writers:
  share: 50%
  rate: 1/h
  size: 2KiB
attestations: yes
commits: {rate: 1/day}
files: {rate: 2/day, size: 1MiB, readers: 20%}
service: {ack: 1s, delivery: 1s}  # the vendor's promise, which `capacity` and `size` then both hold to

events:
  # The new hire comes after the others' uploads. On one core, a manifest stands still for as long as a newcomer fetches its history.
  - {name: new hire, at: 90s, do: join}
  - {name: stand-up, at: 10s, for: 150s, do: envelope-burst, channel: general, rate: 2/min}
  - {name: shared file, at: 15s, do: file-burst, channel: general, count: 1, size: 8MiB, readers: 50%}
  - {name: leaver, at: 60s, do: leave}
