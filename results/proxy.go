package results

// The gauges of a proxy in front of the relay. CPU is in cores, memory in resident bytes.
const (
	ProxyCPU    Gauge = "proxy_cpu"
	ProxyMemory Gauge = "proxy_memory"
	ProxyFiles  Gauge = "proxy_descriptors"
)
