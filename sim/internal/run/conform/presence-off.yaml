name: conform-presence-off
description: The relay runs with presence off. Envelopes flow, and rosters say unavailable.
duration: 3s

population: {devices: 50}
relay: {presence: off}
beats: {every: 1s}
writers: {rate: 2/s}
# The parts of conform start beside each other, so only gross slowness counts in them.
service: {ack: 5s, delivery: 5s}

require: [unavailable-is-not-offline]
