#!/bin/sh
# How this store was written: sh write.sh PATH/TO/tridentctl, in a folder that has only
# topology.yaml and input/. Do not write it again: it stands for the stores that users have.
set -eu
tridentctl=$1

append() {
	for file in "$1"/*; do
		cat "$file" >>"$(basename "$file")"
	done
}

run() { "$tridentctl" run topology.yaml --state-dir state "$@" >/dev/null; }

# Prints the states after one run over the given steps, in a folder of their own.
expect() (
	cd "$(mktemp -d)"
	cp "$here/topology.yaml" .
	for step in "$@"; do
		append "$here/input/$step"
	done
	run
	for state in totals latest recent sketches words spending dearest histogram minutes large; do
		"$tridentctl" state dump topology.yaml "$state" --state-dir state -o jsonl | sed "s/^/$state /"
	done
	LC_ALL=C sort out.jsonl >"$here/expected/out.jsonl"
	cp report.csv "$here/expected"
)

append input/1
run --drain
run --drain --memory 256MiB # has shorter segments, and so starts by folding the log
append input/2
(BATCH=200B && export BATCH && run --drain) # in several batches, so that some stay in the log
rm state/store.lock

here=$PWD
mkdir expected
expect 1 2 >expected/stored.txt
expect 1 2 3 >expected/continued.txt
