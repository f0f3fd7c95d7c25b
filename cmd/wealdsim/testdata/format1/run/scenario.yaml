format: 1
name: "crowd-out"
description: "Readers whose queues are full of beats receive an envelope, send one, or have a beat refused."
seed: 1
duration: 10s
drain: 30s
population:
  devices: 10
  workspace_size: 25
  groups: 1
  connect_rate: 500/s
beats:
  every: 20s
  ttl: 1m0s
writers:
  share: 20%
  rate: 12/min
  size: 512B
relay:
  presence: "on"
events:
  - at: 1.111s
    for: 2.666s
    do: stall-probe
    among: beats
    volume: 16MiB
    meanwhile: receive-envelope
  - at: 3.333s
    for: 2.666s
    do: stall-probe
    among: beats
    volume: 16MiB
    meanwhile: send-envelope
  - at: 5.555s
    for: 2.666s
    do: stall-probe
    among: beats
    volume: 16MiB
    meanwhile: send-oversize-beat
require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - beats-never-displace-envelopes
  - refusal-keeps-connection
