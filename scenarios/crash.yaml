name: crash
description: The relay is killed twice and frozen once while writers are busy.
duration: 70s

population:
  devices: 500
writers:
  share: 20%
  rate: 1/s

events:
  - {at: 22s, for: 1s, do: kill-relay}
  - {at: 36s, for: 3s, do: pause-relay}
  - {at: 44s, for: 1s, do: kill-relay}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
