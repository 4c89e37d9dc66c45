# Release archives. airflow/airflow.mk adds the wheel.

DIST ?= dist
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

ARCHIVES = $(PLATFORMS:%=reconcile_$(VERSION)_%.tar.gz)
SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
# Otherwise root would unpack the files as whoever has the builder's user id.
OWNED_BY_ROOT = $(if $(findstring GNU,$(shell tar --version)),--owner=0 --group=0,--uid 0 --gid 0) --numeric-owner

.PHONY: archives checksums

dist: checksums
# No test runs the other platforms' binaries. This one stands for both the other system and the other processor.
test-packages: $(if $(TESTCLUSTER_MATRIX),archive-darwin_arm64)

archives: $(PLATFORMS:%=archive-%) ## Build an archive for each of PLATFORMS in dist/

archive-%: FOLDER = reconcile_$(VERSION)_$*
archive-%: modules
	rm -rf "$(DIST)/$(FOLDER)" && mkdir -p "$(DIST)/$(FOLDER)/configs"
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) \
		go build -trimpath -ldflags '$(LDFLAGS)' -o "$(DIST)/$(FOLDER)/reconcile" ./cmd/reconcile
	cp -R $(wildcard README.md CHANGELOG.md LICENSE) docs "$(DIST)/$(FOLDER)"
	cp -R $(filter-out %.mk,$(wildcard configs/*)) "$(DIST)/$(FOLDER)/configs"
	chmod -R u=rwX,go=rX "$(DIST)/$(FOLDER)"
	COPYFILE_DISABLE=1 tar $(OWNED_BY_ROOT) -czf "$(DIST)/$(FOLDER).tar.gz" -C "$(DIST)" "$(FOLDER)"
	rm -rf "$(DIST)/$(FOLDER)"

checksums: archives wheel
	cd "$(DIST)" && $(SHA256) $(ARCHIVES) *.whl > SHA256SUMS
