name: quiet-downgrade
description: A reader is downgraded by envelopes, and then its group falls silent.
duration: 45s

population:
  devices: 200

events:
  # The silence that follows lasts 26 s, whatever the duration.
  - {at: 3s, for: 12s, do: stall-probe, among: envelopes, quiet: yes}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - downgrade-is-told
