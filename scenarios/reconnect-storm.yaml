name: reconnect-storm
description: Everyone drops in one instant and returns in another, and then all beat at once.
duration: 75s

population:
  devices: 1500

events:
  - {at: 25s, for: 5s, do: drop}
  - {at: 65s, do: beats-at-once}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
