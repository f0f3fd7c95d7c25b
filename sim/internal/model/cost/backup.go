package cost

// RestoreMemory is how many times the size of a backup the relay's own command holds while it restores that.
const RestoreMemory = 6
