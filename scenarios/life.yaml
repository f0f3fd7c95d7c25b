name: life
description: A relay's whole life, one kind of work at a time, so that a comparison can say what each kind costs.
duration: 13s
costs_by_kind: yes

population:
  devices: 240
  workspace_size: 80
  channels:
    - {name: direct, count: 6, size: 2}
    # A relay may race two authors' commits in one group. That is for the promises to find, and must not fail a comparison by chance.
    - {name: notes, count: 4, size: 1}
    - {name: meeting, count: 2, size: 5}
    # The age makes these the long logs. With only a few, the chance order of their ids would decide how PostgreSQL reads them.
    - {name: archive, count: 4, size: 2, rate: 0.5/h}
age: 12mo
# Next to nothing happens between the events.
beats: {every: 1h}
writers: {share: 100%, rate: 0/s}
commits: {rate: 0/s, history: 40}
calls: {at_once: 0, people: 5, jitter_buffer: 5s}
# Two stacks share the machine in a comparison, which judges their latencies against each other.
service: {ack: 5s, delivery: 5s, sound: 5s, worst: 10s}

# Each event stops short of the end of its second, when CPU is read, and those that wait for the disk come last.
# A device stays within the budgets of every release.
events:
  - {name: goodbyes, at: 0s, for: 2400ms, do: churn, rate: 0.11/s, away: 100ms}
  - {name: resets, at: 0s, for: 2s, do: reset, devices: 25%}
  - {name: RECON, at: 3080ms, for: 700ms, do: recon-burst, devices: 50%, rate: 6/s}
  - {name: subscriptions, at: 4080ms, for: 700ms, do: sub-burst, devices: 25%, rate: 4/s}
  - {name: beats, at: 5080ms, for: 700ms, do: beat-burst, channel: direct, rate: 45/s}
  - {name: calls, at: 6080ms, for: 700ms, do: call-burst, channel: meeting, devices: 100%}
  - {name: RECON of a long log, at: 7080ms, for: 700ms, do: recon-burst, channel: archive, devices: 100%, rate: 8/s}
  - {name: beats to all, at: 8080ms, for: 700ms, do: beat-burst, devices: 25%, rate: 1.5/s}
  - {name: writes to all, at: 8080ms, for: 700ms, do: envelope-burst, devices: 20%, rate: 1.5/s}
  - {name: writes, at: 9080ms, for: 700ms, do: envelope-burst, channel: direct, rate: 8/s}
  - {name: commits, at: 10080ms, for: 700ms, do: commit-burst, channel: notes, devices: 100%, rate: 22/s}
  - {name: commits to all, at: 10080ms, for: 700ms, do: commit-burst, count: 1, rate: 15/s}
  - {name: files, at: 11080ms, for: 600ms, do: file-burst, channel: direct, devices: 100%, rate: 3/s, size: 8KiB, readers: 100%}
  - {name: large files, at: 12080ms, for: 600ms, do: file-burst, channel: direct, devices: 100%, rate: 1.5/s, size: 3MiB, readers: 100%}

require: [no-silent-loss]
thresholds:
  - {figure: unexpected_disconnects, max: 0}
