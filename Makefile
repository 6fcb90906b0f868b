PREFIX ?= /usr/local
GO ?= go

.PHONY: build install demo test lint bench clean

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

clean:
	rm -rf bin
