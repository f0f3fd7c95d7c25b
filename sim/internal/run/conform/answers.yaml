name: conform-answers
description: >-
  The relay is killed while its database fails every write, so that whatever it has answered too early is lost.
  A probe then asks questions whose exact answers it knows, on each side of every size at which a relay pages, batches or splits.
duration: 10s
# The probe goes on after the load, for as long as the relay takes to store its long log.
drain: 3min

# The probe's long log begins with this history too, which is far cheaper to seed than to write.
population: {devices: 6, history: 3900}
writers: {share: 100%, rate: 5/s, size: 200}
commits: {rate: 4/s, size: 200}
# The other parts share the machine, and this one is not about time.
service: {ack: 10s, delivery: 10s, return: 30s}

events:
  - {at: 0s, do: probe-answers}
  # This loses what a relay has acknowledged without waiting for the disk.
  - {at: 2s, do: restart-database}
  - {at: 5s, for: 3s, do: fail-writes}
  - {at: 7500ms, for: 1s, do: kill-relay}
  # A file of up to 64 MiB goes in one piece, and a larger one in parts.
  - {at: 9500ms, do: file-burst, count: 1, size: 64MiB, readers: 20%}
  - {at: 9500ms, do: file-burst, count: 1, size: 67108865, readers: 20%}

require:
  - answers-are-true
