package results

// The gauges of an S3 store that the run has started for the relay's files. CPU is in cores, memory in resident bytes.
const (
	StorageCPU    Gauge = "storage_cpu"
	StorageMemory Gauge = "storage_memory"
)
