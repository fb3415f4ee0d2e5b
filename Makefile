GO       ?= go
KILLS    ?= 10000
TAKEOVERS ?= 100
SEED     ?= 1
FUZZTIME ?= 30s
# Flags for the benchmark, such as BENCH='-scale 0.1 -only wordcount'.
BENCH    ?=

# Flags for the race detector's run, and its packages.
RACE      ?=
RACED     := ./...
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# The packages that have integration tests.
INTEGRATED = $(sort $(dir $(shell grep -rl --include '*_test.go' '^//go:build integration' .)))

.PHONY: build test test-race test-integration test-flink vet lint cross bench torture torture-replica fuzz release reference

build:
	CGO_ENABLED=0 $(GO) build -o bin/tridentctl .

test:
	$(GO) test -timeout 20m ./...

# Needs a C compiler.
test-race:
	CGO_ENABLED=1 $(GO) test -race -timeout 40m $(RACE) $(RACED)

# Needs logrotate, PostgreSQL, PgBouncer, Redis, SeaweedFS, Chromium, Python with venv, JDK 17 and Maven.
test-integration:
	$(GO) test -tags integration -timeout 30m $(INTEGRATED)

# Needs java, mvn, micromamba and PostgreSQL. FLINK='-run TestOperations' picks tests.
test-flink:
	$(GO) test -tags flink,integration -count 1 -timeout 30m -v ./examples/flink $(FLINK)

vet:
	$(GO) vet -tags flink,integration,torture ./...

# The cache holds absolute paths, so one that checkouts share can point at files that are gone.
lint:
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache golangci-lint run ./...

cross:
	@set -e; for platform in $(PLATFORMS); do \
		echo "building for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO) build ./...; \
	done

# Needs duckdb on PATH, a python3 with polars and chdb, and PostgreSQL.
bench: build
	$(GO) run ./examples/bench $(BENCH)

torture:
	$(GO) test -tags torture -count 1 -timeout 0 -v ./cmd/internal/torture -kills $(KILLS) -seed $(SEED)

# Needs PostgreSQL, SeaweedFS, JDK 17 and Maven.
torture-replica:
	$(GO) test -tags torture,integration -count 1 -timeout 0 -v -run Replica ./cmd/internal/torture -takeovers $(TAKEOVERS) -seed $(SEED)

fuzz:
	@set -e; for package in $$($(GO) list ./...); do \
		for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

release:
	@set -e; rm -rf dist; for platform in $(PLATFORMS); do \
		echo "building for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} \
			$(GO) build -trimpath -ldflags '-s -w' -o dist/tridentctl-$${platform%/*}-$${platform#*/} .; \
	done
	cd dist && shasum -a 256 tridentctl-* > SHA256SUMS

# Writes docs/reference/keys.md afresh from the declarations.
reference:
	$(GO) test ./cmd -run TestReference -update
