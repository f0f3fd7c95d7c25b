package results

// HostOtherCPU is the cores that work which is not the run's took on the generator's machine.
const HostOtherCPU Gauge = "host_other_cpu"
