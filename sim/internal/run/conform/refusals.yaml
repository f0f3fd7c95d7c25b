name: conform-refusals
description: Every request is got wrong in every way, and every budget is spent.
# A spent budget takes a minute to return.
duration: 60s

population: {devices: 4}
writers: {rate: 6/min}
service: {ack: 5s, delivery: 5s}
# Small budgets and short deadlines can be reached in that minute.
relay: {envelopes_per_minute: 200, bytes_per_minute: 4MiB, handshake_timeout: 5s, idle_timeout: 8s, demands_mls: yes}

events:
  - {at: 0s, do: probe-refusals}
  # The table goes near a relay's storage only in a scenario that has files.
  - {at: 20s, do: file-burst, devices: 25%, size: 1KiB, readers: 50%}

require: [strangers-stay-out, wrong-frames-are-refused, deadlines-are-kept, limits-hold, refusal-keeps-connection]
