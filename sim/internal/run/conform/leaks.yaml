name: conform-leaks
description: Connections come and go, with every kind of traffic, for five rounds of the same work.
duration: 40s

population: {devices: 32, workspace_size: 8}
beats: {every: 1s}
writers: {share: 50%, rate: 20/min}
commits: {rate: 6/min}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 0s, for: 40s, do: churn, rate: 30/min, away: 300ms}
  - {at: 0s, for: 40s, do: reset, devices: 100%}
  - {at: 0s, for: 40s, do: file-burst, devices: 25%, rate: 6/min, size: 64KiB}

require: [nothing-leaks]
