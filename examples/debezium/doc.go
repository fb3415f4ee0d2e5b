// Package debezium checks `envelope: debezium` against the events that Debezium itself writes.
// Its tests have the build tag `integration`, and need a JDK, Maven and PostgreSQL.
package debezium
