name: crowd-out
description: Readers whose queues are full of beats receive an envelope, send one, or have a beat refused.
duration: 45s

population:
  devices: 200

events:
  - {at: 5s, for: 12s, do: stall-probe, among: beats, meanwhile: receive-envelope}
  - {at: 15s, for: 12s, do: stall-probe, among: beats, meanwhile: send-envelope}
  - {at: 25s, for: 12s, do: stall-probe, among: beats, meanwhile: send-oversize-beat}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - beats-never-displace-envelopes
  - refusal-keeps-connection
