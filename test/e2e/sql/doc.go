// Package sql tests the SQL route on a real HiveServer2 and a real Spark Thrift Server. `make test-ci` runs it.
package sql
