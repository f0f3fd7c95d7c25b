VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX  ?= $(HOME)/.local
BUILD    = CGO_ENABLED=0 go build -trimpath -ldflags '-X wealdsim/internal/version.release=$(VERSION)'

.PHONY: build run test race faults pairs shards pools predictions docs bench install dist

build:
	$(BUILD) -o bin/wealdsim ./cmd/wealdsim

run: build
	bin/wealdsim run mixed

# The slowest package is named first, so that the others run beside it.
test:
	go test ./sim ./...

# The packages that start goroutines, and the runs on real sockets that drive them together.
CONCURRENT = engine/cluster engine/socket engine/spool hub/server hub/store run/conduct run/live run/metrics run/record stack stack/watch
race:
	go test -race $(addprefix ./sim/internal/,$(CONCURRENT))
	go test -race -run 'Sockets|TenKills|EverySize' ./sim

# The whole pool of generated faults, in virtual time.
faults:
	WEALDSIM_POOLS=1 go test -run LastingFaultsAreCaught -timeout 30m -v ./sim

# Every pair of an event and an option, on hubs that keep their promises, in virtual time.
pairs:
	WEALDSIM_POOLS=1 go test -run NoPairFailsALegalHub -timeout 30m -v ./sim

# Every broken and legal hub with each workspace in 1, 2 and 4 slices, in virtual time.
shards:
	WEALDSIM_POOLS=1 go test -run 'EachBrokenHubIsCaught$$|EachLegalHubPassesEveryScenario$$' -timeout 30m ./sim

# The pools of broken and legal hubs, on real sockets over TLS.
pools:
	WEALDSIM_POOLS=1 go test -run PoolsOverTLS -timeout 30m -v ./sim

# Twelve drawn loads on the real stack, beside what `size` predicts. It needs WEALDRELAY_BIN, WEALDSIM_CALIBRATION, caddy and minio.
predictions:
	WEALDSIM_POOLS=1 go test -run PredictionsOnTheRealStack -timeout 60m -v ./sim/internal/model/size

# The pages of the reference that come from the code.
docs:
	go test -run TheReferenceIsWhat ./cmd/wealdsim ./scenarios $(addprefix ./sim/internal/judge/,check policy diagnose) -update

bench:
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 30m ./sim ./sim/internal/hub/server

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/wealdsim '$(DESTDIR)$(PREFIX)/bin/wealdsim'

dist:
	rm -rf dist
	set -e; for platform in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; do \
		os=$${platform%/*} arch=$${platform#*/}; name=wealdsim-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/wealdsim ./cmd/wealdsim; \
		go run ./internal/notices $$os $$arch > dist/$$name/THIRD-PARTY-NOTICES.txt; \
		cp -R README.md CHANGELOG.md docs dist/$$name/; tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS
