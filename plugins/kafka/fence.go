package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// A coordinator ends a transaction by writing a control record to each of its partitions. In
// Kafka 4.3 it takes a partition without a leader for a deleted one and skips it (KAFKA-20734).
// The transaction then hangs there: it never times out, consumers wait behind it, and its records
// share the outcome of the producer's next transaction, which would repeat or lose them.
//
// So a producer begins a transaction only when the one before has ended in every partition, and
// ends one that hangs by an empty transaction with the same outcome. None of this needs more
// permissions than writing does.

var errLeaderChanged = errors.New("a partition's leader changed while a transaction was ending")

// fence stops every earlier producer of the transactional id, and sees its last transaction ended.
func (w *writer) fence(ctx context.Context, p *producer) error {
	ctx, cancel := p.watchdog.guard(ctx)
	defer cancel(nil)
	if err := w.endHanging(ctx, p); err != nil {
		return causeOf(ctx, err)
	}
	if _, _, err := p.client.ProducerID(ctx); err != nil {
		return causeOf(ctx, err)
	}
	if err := p.confirmEnded(ctx); err != nil {
		return causeOf(ctx, err)
	}
	return nil
}

// endHanging repeats the outcome of the last transaction wherever that may still be open.
func (w *writer) endHanging(ctx context.Context, p *producer) error {
	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, p.client)
	if err != nil {
		return err
	}
	p.canDescribe = kversion.FromApiVersionsResponse(versions).HasKey(kmsg.DescribeTransactions.Int16())
	if !p.canDescribe {
		return nil
	}
	state, _, err := p.awaitEnd(ctx)
	if errors.Is(err, kerr.TransactionalIDNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// Fencing makes the coordinator forget the outcome. This fails first if a partition has no leader.
	open, err := withOpenTransactions(ctx, p.client, p.partitions)
	if err != nil {
		return err
	}
	if state != "Empty" {
		w.outcome = state == "CompleteCommit"
	}
	if len(open) == 0 || state == "Ongoing" { // fencing aborts an ongoing one
		return nil
	}
	return w.endEmptyTransaction(ctx, p.TransactionalID, open)
}

// withOpenTransactions returns the partitions in which any producer has a transaction open.
func withOpenTransactions(ctx context.Context, client *kgo.Client, partitions []address) ([]address, error) {
	ends, err := listOffsets(ctx, client, logEnd, partitions...)
	if err != nil {
		return nil, err
	}
	stable, err := listOffsets(ctx, client, stableEnd, partitions...)
	if err != nil {
		return nil, err
	}
	var open []address
	for i, a := range partitions {
		if stable[i] < ends[i] {
			open = append(open, a)
		}
	}
	return open, nil
}

// endEmptyTransaction has a control record with the last outcome written to some partitions.
// Where the open transaction is another producer's, that has no effect.
func (w *writer) endEmptyTransaction(ctx context.Context, id string, partitions []address) error {
	// Only the protocol from before KIP-890 adds a partition to a transaction without writing to it.
	client, err := w.cluster.newClient(kgo.TransactionalID(id), kgo.TransactionTimeout(transactionTimeout), kgo.MaxVersions(kversion.V3_0_0()))
	if err != nil {
		return stop{err}
	}
	defer client.Close()
	producerID, epoch, err := client.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddPartitionsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch = id, producerID, epoch
	for _, a := range partitions {
		if len(add.Topics) == 0 || add.Topics[len(add.Topics)-1].Topic != a.topic {
			add.Topics = append(add.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: a.topic})
		}
		last := &add.Topics[len(add.Topics)-1]
		last.Partitions = append(last.Partitions, a.number)
	}
	added, err := add.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, t := range added.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return fmt.Errorf("topic %q: %w", t.Topic, err)
			}
		}
	}
	end := kmsg.NewPtrEndTxnRequest()
	end.TransactionalID, end.ProducerID, end.ProducerEpoch, end.Commit = id, producerID, epoch, bool(w.outcome)
	ended, err := end.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(ended.ErrorCode)
}

// confirmEnded waits for the last transaction to end, and gives errLeaderChanged unless every
// partition had a leader throughout. It asks the coordinator, whose view of the leaders decides.
func (p *producer) confirmEnded(ctx context.Context) error {
	if !p.canDescribe {
		return nil
	}
	_, coordinator, err := p.awaitEnd(ctx)
	if err != nil {
		return err
	}
	partitions, err := locate(ctx, coordinator, p.Topic, false)
	if err != nil {
		return err
	}
	markers, err := locate(ctx, coordinator, p.markerTopic, false)
	if err != nil {
		return err
	}
	isSameLeader := func(now, before address) bool { return now.leader != noLeader && now.leaderEpoch == before.leaderEpoch }
	if !slices.EqualFunc(append(partitions, markers[markerPartition]), p.partitions, isSameLeader) {
		return errLeaderChanged
	}
	return nil
}

// awaitEnd waits while the coordinator is ending a transaction, and returns its state and the coordinator.
func (p *producer) awaitEnd(ctx context.Context) (string, *kgo.Broker, error) {
	for wait := time.Millisecond; ; wait = min(2*wait, shortPoll) {
		request := kmsg.NewPtrDescribeTransactionsRequest()
		request.TransactionalIDs = []string{p.TransactionalID}
		shard := p.client.RequestSharded(ctx, request)[0]
		if shard.Err != nil {
			return "", nil, shard.Err
		}
		for _, transaction := range shard.Resp.(*kmsg.DescribeTransactionsResponse).TransactionStates {
			if err := kerr.ErrorForCode(transaction.ErrorCode); err != nil || !strings.HasPrefix(transaction.State, "Prepare") {
				return transaction.State, p.client.Broker(int(shard.Meta.NodeID)), err
			}
		}
		if !pause(ctx, wait, nil) {
			return "", nil, ctx.Err()
		}
	}
}
