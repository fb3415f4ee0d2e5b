package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	kafkaName     = "kafka"
	kafkaOrders   = 6_000_000
	kafkaProducts = 1000

	orderAvro = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"customer","type":"string"},
		{"name":"product","type":"string"},{"name":"status","type":"string"},{"name":"cents","type":"long"},{"name":"at","type":"long"}]}`
	orderProto = `syntax = "proto3";
		message Order { int64 id = 1; string customer = 2; string product = 3; string status = 4; int64 cents = 5; int64 at = 6; }`
)

// kafkaFormats are also the names of their topics. The others are compared with the first.
var kafkaFormats = []string{"jsonl", "avro", "protobuf"}

// measureKafka reads the same orders in each format, from franz-go's broker in this process.
// It comes after the measurements of memory, since a child's peak starts from its parent's size.
func (b *bench) measureKafka(ctx context.Context) error {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, kafkaFormats...))
	if err != nil {
		return err
	}
	defer broker.Close()
	registry := srfake.New()
	defer registry.Close()
	orders := int(kafkaOrders * b.scale)
	want, err := produceOrders(ctx, broker.ListenAddrs()[0], registry, orders)
	if err != nil {
		return err
	}
	times := make([]series, len(kafkaFormats))
	for range b.runs {
		for i, format := range kafkaFormats {
			args := []string{"--state-dir", b.stateDir(), "--set", "BROKERS=" + broker.ListenAddrs()[0], "--set", "REGISTRY=" + registry.URL(), "--set", "FORMAT=" + format}
			if err := errors.Join(os.RemoveAll(b.stateDir()), times[i].add(measure(b.command(ctx, kafkaName, "", []string{"run", "--drain"}, args...)))); err != nil {
				return err
			}
			got, err := b.command(ctx, kafkaName, "", []string{"state", "dump"}, append(args, "result", "-o", "csv")...).Output()
			if err != nil || string(got) != want {
				return errors.Join(fmt.Errorf("the result from %s is wrong", format), err)
			}
		}
	}
	fmt.Printf("\n%d orders from Kafka\n", orders)
	for i, format := range kafkaFormats {
		ratios := times[i].over(times[0])
		fmt.Printf("%-10s %s; %.2f of JSON's time (%.2f–%.2f)\n", format, times[i].time(), percentile(ratios, 0.5), slices.Min(ratios), slices.Max(ratios))
	}
	return nil
}

type kafkaOrder struct {
	ID       int64  `avro:"id"`
	Customer string `avro:"customer"`
	Product  string `avro:"product"`
	Status   string `avro:"status"`
	Cents    int64  `avro:"cents"`
	At       int64  `avro:"at"`
}

func (o *kafkaOrder) appendJSON(dst []byte) []byte {
	return fmt.Appendf(dst, `{"id":%d,"customer":%q,"product":%q,"status":%q,"cents":%d,"at":%d}`, o.ID, o.Customer, o.Product, o.Status, o.Cents, o.At)
}

func (o *kafkaOrder) appendProtobuf(dst []byte) []byte {
	number := func(field protowire.Number, x int64) {
		dst = protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.VarintType), uint64(x))
	}
	number(1, o.ID)
	for i, text := range []string{o.Customer, o.Product, o.Status} {
		dst = protowire.AppendString(protowire.AppendTag(dst, protowire.Number(2+i), protowire.BytesType), text)
	}
	number(5, o.Cents)
	number(6, o.At)
	return dst
}

// produceOrders fills the topics with the client's default batching and compression, and returns the result as CSV.
func produceOrders(ctx context.Context, broker string, registry *srfake.Registry, orders int) (string, error) {
	avroID, _, avroErr := registry.RegisterSchema("avro-value", sr.Schema{Schema: orderAvro})
	protobufID, _, protobufErr := registry.RegisterSchema("protobuf-value", sr.Schema{Schema: orderProto, Type: sr.TypeProtobuf})
	client, err := kgo.NewClient(kgo.SeedBrokers(broker))
	if err := errors.Join(avroErr, protobufErr, err); err != nil {
		return "", err
	}
	defer client.Close()
	frame := func(id int) []byte { return binary.BigEndian.AppendUint32(make([]byte, 1, 64), uint32(id)) }
	schema, random, written := avro.MustParse(orderAvro), rand.New(rand.NewPCG(1, 2)), kgo.AbortingFirstErrPromise(client)
	var counts, totals [kafkaProducts]int64
	for id := range int64(orders) {
		product := random.IntN(kafkaProducts)
		o := &kafkaOrder{id, fmt.Sprintf("c%07d", random.IntN(1e6)), fmt.Sprintf("p%04d", product), "cancelled", random.Int64N(10_000), 1767225600000 + id}
		if random.IntN(10) > 0 {
			o.Status, counts[product], totals[product] = "paid", counts[product]+1, totals[product]+o.Cents
		}
		asAvro, err := schema.AppendEncode(frame(avroID), o)
		if err != nil {
			return "", err
		}
		for i, value := range [][]byte{o.appendJSON(nil), asAvro, o.appendProtobuf(append(frame(protobufID), 0))} {
			client.Produce(ctx, &kgo.Record{Topic: kafkaFormats[i], Value: value}, written.Promise())
		}
	}
	var result strings.Builder
	result.WriteString("product,orders,cents\n")
	for product, count := range counts {
		if count > 0 {
			fmt.Fprintf(&result, "p%04d,%d,%d\n", product, count, totals[product])
		}
	}
	return result.String(), written.Err()
}
