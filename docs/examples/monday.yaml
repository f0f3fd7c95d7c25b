name: Monday
description: A small company's day in two minutes.
duration: 120s
age: 1w

population:
  people: 40
  devices_per_person: 2
  channels:
    - {name: general, open: yes, rate: 1/min}
    - {name: activity, open: yes, rate: 4/min}
    - {name: team, count: 6, size: 6, rate: 10/h}
    - {name: direct, count: 10, size: 2, rate: 2/h}
writers: {share: 50%, rate: 4/h, size: 2KiB}
attestations: yes
commits: {rate: 1/day}

events:
  - {name: arrival, at: 0s, for: 30s, do: ramp-up}
  - {name: all-hands, at: 40s, for: 20s, do: envelope-burst, channel: general, rate: 10/min}
  - {name: slides, at: 65s, do: file-burst, channel: general, count: 1, size: 5MiB, readers: 80%}
  - {name: new hire, at: 80s, do: join}
  - {name: leaver, at: 100s, do: leave}

thresholds:
  - {figure: delivery.p99, during: all-hands, max: 500ms}
  - {figure: join_screen.max, max: 5s}
