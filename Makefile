CUMULO := target/release/cumulo
HOST := $(shell rustc --print host-tuple)
VERSION := $(shell cargo pkgid 2>/dev/null | sed 's/.*[@\#]//')
ARCHIVE := cumulo-$(VERSION)-$(HOST)
# Building and testing the simulator needs no Python.
RUST_ONLY := --workspace --exclude cumulo-python

.PHONY: build test lint test-release test-guide test-python test-slurm test-install same-results soak experiments bench wheel dist

build:
	cargo build --release --locked

test:
	cargo test $(RUST_ONLY) --locked

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc $(RUST_ONLY) --no-deps --locked

# The golden outputs that `make test` checks in a debug build, against the optimised binary.
test-release: build
	CUMULO_BINARY=$(abspath $(CUMULO)) cargo test $(RUST_ONLY) --locked --test cumulo golden

test-guide:
	tests/guide.sh

test-python: wheel
	tests/python/run.sh dist/cumulo-$(VERSION)-*.whl

test-slurm: build
	tests/slurm.sh $(CUMULO)

test-install: dist
	tests/install.sh dist/$(ARCHIVE).tar.gz

# For a change that should alter no result. OLD is the binary from before it.
same-results: build
	rm -rf target/same-results && mkdir target/same-results
	SOAK_SEEDS=2000 SOAK_SAVE=$(abspath target/same-results) cargo test --profile soak --locked --test cumulo soak::every_run
	python3 tests/same_results.py $(OLD) $(CUMULO) target/same-results

soak:
	SOAK_SEEDS=100000 cargo test --profile soak --locked --test cumulo soak -- --nocapture

SWEEPS := out
.PHONY: check-experiments sweeps

experiments: sweeps
	python3 -B experiments/results.py $(SWEEPS)

check-experiments: sweeps
	python3 -B experiments/results.py $(SWEEPS) --check

# Exit code 3 says that some runs lost work, which an experiment with faults sets out to show.
sweeps: build
	set -e; for file in experiments/*.yaml; do \
		$(CUMULO) sweep $$file --out $(SWEEPS)/$$(basename $$file .yaml) >/dev/null || [ $$? = 3 ]; done

bench: build
	bench/run.sh $(CUMULO)

wheel:
	python3 -m venv target/venv && target/venv/bin/pip install -q -c tests/python/requirements.txt maturin
	rm -f dist/*.whl
	target/venv/bin/maturin build --release --out dist

dist: build wheel
	rm -rf dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)
	cp -R $(CUMULO) README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs scenarios experiments dist/$(ARCHIVE)
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
