name: conform-restore
description: A backup is taken under load, more is written, and the backup is restored.
duration: 6s

population: {devices: 6, groups: 2, history: 100}
writers: {share: 50%, rate: 4/s}
commits: {rate: 1/s, size: 200}
service: {ack: 5s, delivery: 5s, return: 30s}

events:
  - {at: 1s, do: back-up}
  - {at: 5s, do: restore}

require:
  - a-restore-heals
