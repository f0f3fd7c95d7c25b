name: conform-stop
description: The relay is asked to stop while devices write, and while some of them have stopped reading.
duration: 4s

population: {devices: 8, workspace_size: 4}
writers: {share: 50%, rate: 10/s, size: 16KiB}
service: {ack: 5s, delivery: 5s}

events:
  - {at: 0s, for: 3s, do: stall, devices: 25%}
  - {at: 2s, do: restart-relay}

require: [stops-when-asked]
