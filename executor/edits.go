package executor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// resetAdvice goes after "or", in a message that offers other ways out first.
const resetAdvice = "start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read"

// settingsPrefix starts the name of a signature that has no contents of its own.
const settingsPrefix = "settings of "

// checkEdits compares the topology with the one that wrote the store. It refuses or
// warns of what the edits lose, and stores the new signatures ahead of any contents.
func (e *Engine) checkEdits(context.Context) error {
	stored := maps.Clone(e.log.ledger.signatures)
	if err := e.refuseDisplaced(stored); err != nil {
		return err
	}
	e.warnOfEdits(stored)
	e.warnOfRenamedSpouts()

	var record store.Record
	left := maps.Clone(stored)
	sign := func(name string, s signature) {
		if stored[name] != s {
			record = append(record, signatureSection(name, s))
		}
		delete(left, name)
	}
	for _, g := range e.groups {
		// What is in use changes with the first commit, so a run that fails before it warns again.
		for _, h := range e.holdersOf(g) {
			sign(h.name, signature{h.signature, stored[h.name].inUse})
			if !stored[h.name].inUse {
				g.signatures = append(g.signatures, signatureSection(h.name, signature{h.signature, true}))
			}
			if h.holding != nil {
				sign(settingsPrefix+h.name, signature{placeOf(g.plan, h.holding.Node), true})
			}
		}
		settings := signature{g.readSettings(), true}
		for _, spout := range g.plan.Spouts {
			if name := settingsPrefix + spoutLabel(spout.Name); spout.Kind == topology.PartitionedSpout {
				if stored[name] != settings {
					record = append(record, cutSection(spout.Name, cut{})) // drops those of every txid
				}
				sign(name, settings)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		for _, g := range e.groups {
			if left[name].inUse {
				g.signatures = append(g.signatures, signatureSection(name, signature{left[name].text, false}))
			}
		}
	}
	if len(record) > 0 {
		e.lastCommit = e.log.Append(record)
	}
	return nil
}

// holdersOf returns what a group's batches change.
func (e *Engine) holdersOf(g *group) (holders []*holder) {
	for _, holding := range g.program.Descriptors() {
		holders = append(holders, e.contents.memories[holding])
	}
	for _, node := range g.plan.Nodes {
		var h *holder
		switch step := node.Step.(type) {
		case *topology.PersistentAggregate:
			h = e.contents.states[step.State]
		case *topology.PartitionPersist:
			h = e.contents.states[step.State]
		case *topology.Write:
			h = e.contents.reports[step.Sink]
		}
		if h != nil && !slices.Contains(holders, h) {
			holders = append(holders, h)
		}
	}
	return holders
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// readSettings digests all that decides where a group's batches end and what they hold.
// It covers every spout, so that a txid is either replayed or read anew as a whole.
func (g *group) readSettings() string {
	plan := g.engine.plan
	text := fmt.Sprintln(plan.Batch, plan.OnError.Skip, plan.OnError.DeadLetters != nil)
	for _, spout := range g.plan.Spouts {
		text += fmt.Sprintln(spout.Name, spout.Settings, describeFields(spout.Plugin.Schema()), g.program.Needed(spout))
	}
	return digest(text)
}

// placeOf digests what tells a stateful operation from another with the same signature:
// what its stream reads, and the operations since the last one of its own kind.
func placeOf(group *topology.BatchGroup, node *topology.Node) string {
	if read, isSpout := node.Step.(*topology.Read); isSpout {
		return digest(node.Schema[read.Spout.Watermark.Field].Name)
	}
	var inputs, steps string
	for _, n := range group.Nodes[:slices.Index(group.Nodes, node)+1] {
		if _, isSpout := n.Step.(*topology.Read); isSpout || n.Stream != node.Stream {
			continue
		}
		for _, in := range n.Inputs {
			if read, isSpout := in.Step.(*topology.Read); isSpout {
				inputs += spoutLabel(read.Spout.Name)
			} else if in.Stream != n.Stream {
				inputs += fmt.Sprintf("stream %q", in.Stream)
			}
		}
		if n != node && fmt.Sprintf("%T", n.Step) == fmt.Sprintf("%T", node.Step) {
			steps = ""
		} else {
			steps += describeStep(n)
		}
	}
	return digest(inputs + steps)
}

func describeStep(n *topology.Node) string {
	switch step := n.Step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Peek, *topology.Write:
		return ""
	case *topology.Filter:
		return fmt.Sprintln("filter", step.Condition)
	case *topology.Map:
		return fmt.Sprintln("map", step.Fields)
	case *topology.Explode:
		return fmt.Sprintln("explode", step.Value)
	case *topology.Dedupe:
		return fmt.Sprintln("dedupe", step.TTL)
	case *topology.Each:
		text := "each"
		for _, field := range step.Fields {
			text += fmt.Sprintln(n.Schema[field.Target].Name, field.Value)
		}
		return text
	}
	return "other\n"
}

// family returns the name that a stream's operations of one kind share, but for their numbers.
func family(name string) string { return strings.TrimRight(name, " 0123456789") }

// refuseDisplaced keeps an operation from taking over what another one stored. Stored
// names count a stream's operations of each kind, so an edit can shift them.
func (e *Engine) refuseDisplaced(stored map[string]signature) error {
	places, grown := map[string]string{}, map[string]int{}
	var operations []*holder
	for _, g := range e.groups {
		for _, h := range e.holdersOf(g) {
			if h.owner == "stream" {
				operations, places[h.name] = append(operations, h), placeOf(g.plan, h.holding.Node)
				grown[family(h.name)]++
			}
		}
	}
	for name, s := range stored {
		if s.inUse {
			grown[family(name)]--
		}
	}
	placeWas := func(name string) string { return stored[settingsPrefix+name].text }
	for _, h := range operations {
		if !e.contents.loaded[h.name] || placeWas(h.name) == places[h.name] {
			continue
		}
		displaced := stored[h.name].inUse && grown[family(h.name)] != 0
		for name, s := range stored {
			cameFrom := s.inUse && s.text == h.signature && placeWas(name) == places[h.name] && places[name] != placeWas(name)
			displaced = displaced || cameFrom
		}
		for _, other := range operations {
			wentTo := other.signature == h.signature && places[other.name] == placeWas(h.name) && places[other.name] != placeWas(other.name)
			displaced = displaced || wentTo
		}
		if displaced {
			return fmt.Errorf("%s would take over %s that another operation stored, since operations were removed, inserted, reordered or renamed\n"+
				"undo the edit; or put a new operation in a stream of its own; or rename the stream, whose operations then all start empty; or %s",
				h.name, contentsOf(h.name), resetAdvice)
		}
	}
	return nil
}

// contentsOf says, for messages, what is stored under a name.
func contentsOf(name string) string {
	switch family(name[strings.LastIndex(name, `"`)+1:]) {
	case "":
		return "the rows"
	case ", watermark":
		return "the event times"
	case ", dedupe":
		return "the keys"
	case ", window":
		return "the open windows"
	case ", over":
		return "the running values and waiting tuples"
	}
	return "the waiting tuples"
}

// effectOfEmpty says what goes wrong when the contents under a name are missing.
func effectOfEmpty(name string) string {
	switch family(name[strings.LastIndex(name, `"`)+1:]) {
	case "":
		return "its rows leave that input out"
	case ", watermark":
		return "tuples that would have been late may count"
	case ", dedupe":
		return "it passes on repeats of that input"
	case ", join":
		return "it finds no matches in that input"
	}
	return "its results leave that input out"
}

// warnOfEdits reports stored contents that nothing uses any more, and whatever starts
// without the input that earlier runs have read.
func (e *Engine) warnOfEdits(stored map[string]signature) {
	var orphans []string
	for _, name := range slices.Sorted(maps.Keys(e.contents.dormant)) {
		if stored[name].inUse {
			orphans = append(orphans, name)
		}
	}
	warned := map[*holder]bool{} // several groups may write one report
	for _, g := range e.groups {
		for _, h := range e.holdersOf(g) {
			if warned[h] {
				continue
			}
			renamed := slices.IndexFunc(orphans, func(name string) bool { return stored[name].text == h.signature && strings.HasPrefix(name, h.owner) })
			was := stored[settingsPrefix+h.name].text
			switch {
			case stored[h.name].inUse && h.owner == "spout" && was != "" && was != placeOf(g.plan, h.holding.Node):
				e.options.Log.Warn(fmt.Sprintf("%s now follows another field, but goes on from the time that the old one reached, "+
					"so tuples before that time are late; undo the edit, or %s", h.name, resetAdvice))
			case stored[h.name].inUse, g.storedTxid() == 0:
				continue
			case e.contents.loaded[h.name]:
				e.options.Log.Warn(fmt.Sprintf("%s has missed the input that was read while the topology did not have it, so %s; accept that, or %s",
					h.name, effectOfEmpty(h.name), resetAdvice))
			case renamed >= 0:
				e.options.Log.Warn(fmt.Sprintf("%s is new, and starts behind the input that earlier runs have read, so %s; "+
					"if it is %s renamed, stop the run and give the %s its old name to get back %s, less what is read meanwhile; or %s",
					h.name, effectOfEmpty(h.name), orphans[renamed], h.owner, contentsOf(h.name), resetAdvice))
				orphans = slices.Delete(orphans, renamed, renamed+1)
			default:
				e.options.Log.Warn(fmt.Sprintf("%s is new, and starts behind the input that earlier runs have read, so %s; accept that, or %s",
					h.name, effectOfEmpty(h.name), resetAdvice))
			}
			warned[h] = true
		}
	}
	for _, name := range orphans {
		e.options.Log.Warn(fmt.Sprintf("%s is no longer in the topology, so %s that it stored are not used; "+
			"they stay in the store, and come back if the edit is undone", name, contentsOf(name)))
	}
}

// warnOfRenamedSpouts speaks up if a spout has come while another has gone, since
// states and sinks would then get the same rows twice.
func (e *Engine) warnOfRenamedSpouts() {
	gone := maps.Clone(e.log.ledger.spouts)
	maps.DeleteFunc(gone, func(_ string, a *spoutAccount) bool { return len(a.positions) == 0 })
	var added []string
	for _, g := range e.groups {
		for _, spout := range g.plan.Spouts {
			delete(gone, spout.Name)
			if spout.Kind != topology.RichSpout && e.log.spout(spout.Name).txid == 0 {
				added = append(added, spout.Name)
			}
		}
	}
	if len(added) > 0 && len(gone) > 0 {
		e.options.Log.Warn(fmt.Sprintf("spout %q is new and reads from the start; if it is %q renamed, rows are repeated, "+
			"so stop the run and give it its old name, or %s", added[0], slices.Min(slices.Collect(maps.Keys(gone))), resetAdvice))
	}
}
