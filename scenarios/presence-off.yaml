name: presence-off
description: The relay runs with WEALD_RELAY_LIVE=off. Envelopes flow, and rosters say unavailable.
duration: 25s

population:
  devices: 500
relay:
  presence: off

require: [no-silent-loss, unavailable-is-not-offline]
