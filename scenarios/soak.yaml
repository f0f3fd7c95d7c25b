name: soak
description: Hours of devices coming and going, to show whether anything grows.
duration: 4h

population:
  devices: 500
  workspaces:
    - {size: 5, share: 20%}
    - {size: 25, share: 60%}
    - {size: 50, share: 20%}
writers:
  share: 20%
  rate: 6/min

events:
  - {at: 0s, for: 4h, do: churn, rate: 6/h, away: 90s}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
