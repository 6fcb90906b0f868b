PREFIX ?= /usr/local
GO ?= go
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: build install dist demo test lint bench gpu clean

build:
	@scripts/packages.sh build
	$(GO) build -trimpath -o bin/heddle ./cmd/heddle

install: build
	install -D -m 755 bin/heddle "$(DESTDIR)$(PREFIX)/bin/heddle"
	install -D -m 644 -t "$(SHARE)/doc/heddle" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(SHARE)/doc/heddle/docs" docs/*
	install -D -m 644 -t "$(SHARE)/doc/heddle/examples" examples/*
	install -d "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" "$(SHARE)/zsh/vendor-completions" "$(SHARE)/fish/vendor_completions.d"
	$(GO) run -trimpath ./scripts/manual "$(SHARE)/man/man1"
	bin/heddle completion bash >"$(SHARE)/bash-completion/completions/heddle"
	bin/heddle completion zsh >"$(SHARE)/zsh/vendor-completions/_heddle"
	bin/heddle completion fish >"$(SHARE)/fish/vendor_completions.d/heddle.fish"

dist:
	rm -rf bin/tree bin/dist
	$(MAKE) install DESTDIR=bin/tree PREFIX=/usr
	scripts/dist.sh bin/tree bin/dist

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
