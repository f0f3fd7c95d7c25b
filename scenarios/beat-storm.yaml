name: beat-storm
description: The beat rate climbs within budget, in small groups, so that the relay feels it before the generator.
duration: 60s

population:
  devices: 4000
  workspace_size: 2
writers:
  share: 5%
  rate: 12/min

events:
  # With the ordinary 3 a minute, this ends just inside the published budget of 60.
  - {at: 20s, for: 30s, do: beat-burst, rate: 20/min, ramp_to: 55/min}
  - {at: 20s, do: spend-budget}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - presence-never-starves-envelopes
