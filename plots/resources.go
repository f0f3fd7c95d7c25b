package plots

import (
	"slices"

	"wealdsim/results"
)

func resourcesPlot(t timeline, s results.Summary) picture {
	cpu, memory := panel{title: "CPU", y: axis{label: "cores"}}, panel{title: "Resident memory", y: axis{label: "MiB"}}
	stack := results.Stack()
	for i, process := range append(stack[:], results.Process{Name: "generator", CPU: results.GeneratorCPU, Memory: results.GeneratorMemory}) {
		p := [...]pen{bluePen, vermilionPen, greenPen, purplePen, blackPen}[i]
		cpu.curves = append(cpu.curves, t.level(process.Name, p, process.CPU, 1))
		memory.curves = append(memory.curves, t.level(process.Name, p, process.Memory, 1<<20))
	}
	total := t.reading("the whole stack", orangePen, func(p results.Sample) float64 {
		sum := gauge(p, results.RelayCPU)
		for _, process := range stack[1:] {
			sum += p.Gauges[process.CPU]
		}
		return sum
	})
	if slices.ContainsFunc(cpu.curves[1:len(stack)], curve.nonZero) {
		cpu.curves = append(cpu.curves, total)
	}
	f := figure{
		name: "resources", title: "CPU and memory",
		caption: "1 core is one processor fully busy, and the stack is the relay with its database, proxy and storage. " +
			"If the generator and the relay share a machine and together fill it, they slow each other.",
		absent: "no process was sampled",
		panels: unlessIdle(cpu.withCores(s), memory),
	}
	if s.Modelled() {
		f.absent = "a modelled run has no processes to measure"
	}
	return t.over(f).picture()
}

func healthPlot(t timeline) picture {
	slowest := t.percentile("slowest probe", bluePen, results.Health, 100)
	failed := t.occurrences("no answer, or a server error", vermilionPen, results.HealthProbesFailed)
	if !failed.nonZero() {
		slowest.label += " (none failed)"
	}
	return t.over(figure{
		name: "health", title: "Relay health",
		caption: "A slow or failed /healthz is what a load balancer would act on. " +
			"A database pool that is all in use makes requests wait.",
		absent: "/healthz was not probed",
		panels: []panel{
			{title: "/healthz latency", y: latencyAxis, curves: []curve{slowest}},
			{title: "Failed probes", y: axis{label: t.perStep(), whole: true}, height: lowPanel, curves: []curve{failed}},
			{title: "Database pool", y: axis{label: "connections", whole: true}, curves: []curve{
				t.level("in use", greenPen, results.PoolInUse, 1),
				t.level("pool size", blackPen, results.PoolSize, 1),
			}},
		},
	}).picture()
}
