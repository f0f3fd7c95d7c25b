name: shared-queue
description: Beats, envelopes and media each fill a reader's queue, while every kind of frame arrives or is sent. Commits, calls and cursors go on beside it.
duration: 100s
drain: 4min

population: {devices: 50}
beats: {every: 5s, ttl: 15s}
commits: {rate: 12/min}
calls: {at_once: 2, length: 20s}
# The reference hub allows the published 60 a minute, and refuses the rest.
cursors: {share: 4%, rate: 10/s}

events:
  - {at: 16s, for: 84s, do: probe-queue}

require:
  - no-silent-loss
  - shedding-never-downgrades
  - downgrade-is-told
  - beats-never-displace-envelopes
  - refusal-keeps-connection
  - handshakes-arrive-in-order
  - calls-never-starve-envelopes
  - media-stays-in-the-call
