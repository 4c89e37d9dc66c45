// Package metastores tests the ways of reaching a metastore, its versions and its databases. `make test-ci` runs it.
package metastores
