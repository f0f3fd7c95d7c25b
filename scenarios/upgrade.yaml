name: upgrade
description: The relay is restarted on an aged database while writers are busy. With --upgrade-to, a new release takes its place.
duration: 60s
drain: 60s

population:
  devices: 200
  history: 10000
writers:
  share: 20%
  rate: 1/s

events:
  - {at: 22s, do: restart-relay}

require:
  - no-silent-loss
  - history-is-kept
  - presence-is-authentic
  - beats-reach-healthy-readers
