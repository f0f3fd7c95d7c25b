name: slow-consumers
description: Readers stall or read slowly until their queues on the relay are full.
duration: 60s

population:
  devices: 500
  workspace_size: 25
writers:
  share: 20%
  rate: 12/min

events:
  - {at: 15s, for: 15s, do: stall-probe, among: beats}
  - {at: 15s, for: 15s, do: stall-probe, among: envelopes}
  # These keep reading, more slowly than their groups are flooded.
  - {at: 35s, for: 15s, do: stall-probe, among: beats, bandwidth: 128KiB/s}
  - {at: 35s, for: 15s, do: stall-probe, among: envelopes, bandwidth: 128KiB/s}
  # Ordinary devices on a thin link fall behind without filling a queue.
  - {at: 35s, for: 15s, do: throttle, devices: 10%, direction: down, bandwidth: 512B/s}

require:
  - no-silent-loss
  - presence-is-authentic
  - beats-reach-healthy-readers
  - shedding-never-downgrades
  - downgrade-is-told
  - slow-consumer-is-isolated
