name: slots
description: A relay is filled to its cap, and devices leave in every way and at every stage. Each slot must come back.
duration: 5s
# The probe goes on after the load. A connection that is left open takes half a minute to end.
drain: 3min

population: {devices: 4}
# This is the cap of a relay that wealdsim starts. A running relay's own is found, if it is under `connections`.
relay: {max_connections: 64}

events:
  - {at: 0s, do: probe-slots, connections: 300}

require: [slots-come-back]
