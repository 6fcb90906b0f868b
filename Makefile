PREFIX ?= /usr/local
GO ?= go

.PHONY: build install demo test lint bench gpu clean

build:
	@scripts/packages.sh build
	$(GO) build -trimpath -o bin/heddle ./cmd/heddle

install: build
	install -D -m 755 bin/heddle "$(DESTDIR)$(PREFIX)/bin/heddle"

demo: build
	bin/heddle explain examples/matmul.c -- -O2
	bin/heddle verify examples/matmul.c -- -O2

test:
	@scripts/packages.sh test
	$(GO) test -timeout 30m ./...

lint:
	@scripts/packages.sh build
	golangci-lint run

bench: build
	@scripts/packages.sh bench
	$(GO) run ./bench

# On a machine with a GPU: the devices' tests and the benchmark, for each of BACKENDS.
BACKENDS ?= cuda opencl
gpu: build
	bin/heddle devices
	set -e; for backend in $(BACKENDS); do \
		$(GO) test -timeout 0 ./test -run 'Device|SmallWork|Differential' -way device -gpu $$backend; \
		$(GO) run ./bench -backend $$backend -tools heddle; \
	done

clean:
	rm -rf bin
