name: mixed-versions
description: A fifth of the devices speak protocol version 1, which has no presence.
duration: 30s

population:
  devices: 500
  version_1: 20%

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - unavailable-is-not-offline
