//go:build flink

package flink

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"tridentctl/plugins/testserver"
)

type sinks = map[string]func(side string) func() []string

// topic creates a topic for each engine, named SIDE-NAME.
func (b *broker) topic(name string, lastOfKey bool) func(string) func() []string {
	b.create(2, "local-"+name, "flink-"+name)
	return func(side string) func() []string { return b.watch(side+"-"+name, lastOfKey) }
}

func (d *database) table(suffix string) func(string) func() []string {
	return func(side string) func() []string { return d.watch(side + suffix) }
}

func set(assignments ...string) (args []string) {
	for _, assignment := range assignments {
		args = append(args, "--set", assignment)
	}
	return args
}

func TestConnectors(t *testing.T) {
	b, d := startBroker(t), startDatabase(t)
	d.execute(`
		CREATE TABLE "People" ("user" varchar(9), "Age in years" smallint, height numeric, admin boolean, joined timestamptz);
		INSERT INTO "People" VALUES ('u0', 30, 1.75, true, '2020-01-02 03:04:05.678+02'), ('u1', 40, NULL, false, NULL), ('u1', NULL, 2, NULL, NULL), (NULL, 1, 1, true, NULL);
		CREATE TABLE sizes (n integer, size text);
		INSERT INTO sizes VALUES (1, 'small'), (10, 'large'), (NULL, 'none')`)
	b.create(1, "events", "cells")
	b.send("events", 1, events(3, 200)...)
	b.send("cells", 1, "1,plain", `,"a,b"`, "3,é")
	all := sinks{
		"looked_up": b.topic("looked-up", false), "envelopes": b.topic("envelopes", false), "cells": b.topic("cells", false),
		"by_user": b.topic("by-user", true), "by_number": b.topic("by-number", true), "in_all": b.topic("in-all", true),
		"windows": b.topic("windows", false),
		"matches": b.topic("matches", false), "one_word": b.topic("one-word", true), "by_minute": d.table(" Minutes"), "rows": d.table("_rows"),
	}
	job := newJob(t, "connectors")
	variables := set("BROKERS="+b.Address, "SASL_BROKERS="+b.SASLAddress, "PASSWORD="+testserver.Password, "DATABASE_URL="+d.url,
		"TLS_BROKERS="+b.TLSAddress, "CA="+b.Cert)
	job.Write("both.pem", read(t, b.Key)+read(t, b.Cert))
	account := kadm.UpsertSCRAM{User: "trident", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: `quote" and \ slash`}
	_, err := kadm.NewClient(b.client).AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{account})
	must(t, err)
	job.Run(locally(append(variables, "--drain")...)...)
	d.prepare(job, variables)
	r := detach(t, job, variables...)
	r.expect(all)
	r.cancel()

	t.Run("example kafka-postgres", func(t *testing.T) {
		b.create(2, "orders")
		job := example(t, "kafka-postgres", "${TABLE:-sales}", "${SIDE}_sales")
		job.Run(append([]string{"run", "load.yaml"}, variables...)...)
		job.Run(locally(append(variables, "--drain")...)...)
		d.prepare(job, variables)
		detach(t, job, variables...).expect(sinks{"sales": d.table("_sales")})
	})
}

func TestValuesInPostgres(t *testing.T) {
	job, d := newJob(t, "postgres"), startDatabase(t)
	d.execute(`
		CREATE TABLE people (id integer, name text COLLATE "und-x-icu", admin boolean, joined timestamptz, weight real, visits numeric, credit numeric);
		INSERT INTO people VALUES (1, 'Zoe', true, '2020-01-02 03:04:05Z', 70.1, 3.00, 12.5), (2, 'ann', false, '2021-01-01 00:00:00Z', NULL, 100, -0.05), (3, 'cy', NULL, NULL, 1e10, 0, NULL)`)
	variables := set("DATABASE_URL=" + d.url)
	d.prepare(job, variables)
	compareFiles(t, job, variables...)
	compare(t, "people", d.watch("flink_people")(), d.watch("local_people")())
}

// Input keeps coming while a task manager is killed, and while the job is cancelled and run again.
func TestKill(t *testing.T) {
	if runningCluster != "" {
		t.Skip("it kills a task manager, so it needs a cluster of its own")
	}
	const partitions, step = 4, 40
	b := startBroker(t)
	b.create(partitions, "events")
	windows := b.topic("windows", false)
	committed, input, sent := windows("flink"), events(4, 300_000), 0
	sendUntil := func(what string, done func() bool) {
		t.Helper()
		if !await(func() bool {
			b.send("events", partitions, input[sent:sent+step]...)
			sent += step
			return done()
		}) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
	sendUntilMore := func(what string) {
		t.Helper()
		before := len(committed())
		sendUntil(what, func() bool { return len(committed()) > before })
	}
	job, variables := newJob(t, "kill"), set("BROKERS="+b.Address)
	first := detach(t, job, variables...)
	sendUntilMore("the first windows")

	cluster.KillTaskManager() // the job has all four slots
	must(t, cluster.AddTaskManager())
	sendUntil("the job to recover", func() bool { return first.checkpoints().Restored > 0 })
	sendUntilMore("windows after the kill")
	if again := detach(t, job, variables...); again.url != first.url {
		t.Errorf("a second run started %s beside %s", again.url, first.url)
	}

	first.cancel()
	job.Fail("was cancelled", onFlink(variables...)...)
	second := detach(t, job, append(variables, "--again")...)
	sendUntilMore("windows after --again")

	// Each partition ends at one time, so both engines close the same windows.
	b.send("events", partitions, slices.Repeat([]string{`{"at":"2026-01-01T00:00:00Z"}`}, partitions)...)
	job.Run(locally(append(variables, "--drain")...)...)
	second.expect(sinks{fmt.Sprintf("the windows of %d events", sent): windows})
}
