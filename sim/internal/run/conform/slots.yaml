name: conform-slots
description: The relay is filled to its cap, and devices leave in every way and at every stage.
duration: 5s
# The probe goes on after the load.
drain: 3min

population: {devices: 4}
relay: {max_connections: 64}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 0s, do: probe-slots, connections: 300}

require: [slots-come-back]
