#!/bin/sh
# How this store was written: sh write.sh PATH/TO/tridentctl, in a folder that has only
# topology.yaml and input/. Do not write it again: it stands for the stores that users have.
set -eu
for step in 1 2; do
	cat "input/$step/events.jsonl" >>events.jsonl
	cat "input/$step/payments.csv" >>payments.csv
	"$1" run topology.yaml --state-dir state --drain
done
rm state/store.lock
