name: conform-history
description: Groups that have a history take some writes, and the relay is restarted.
duration: 3s

population: {devices: 8, workspace_size: 4, groups: 2, history: 600}
writers: {share: 50%, rate: 4/s}
commits: {rate: 1/s, history: 300, size: 200}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 1500ms, do: restart-relay}

require:
  - history-is-kept
