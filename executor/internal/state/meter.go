package state

import "tridentctl/plugins"

const (
	// Values are measured again once one key in measureShare has been written, or after measureWrites changes.
	measureShare  = 16
	measureWrites = 32
	// An accumulator that is no plugins.Sizer is taken to need this much for each group, and
	// this many times its stored form.
	guessedGroupBytes = 16
	guessedGrowth     = 4
)

// meter knows about how much memory a shard's values hold. Measuring may visit every group, so
// it waits until the writes have paid for that. The zero value measures at the first call.
type meter struct {
	measured       bool
	groups, growth int // when last measured, and how many more that was than the time before
	sized, guessed int // bytes
	keys, writes   int // since then

	// A guess encodes the values, so it waits until the keys ever written are a quarter more.
	allKeys, guessedAtKeys int
}

func (m *meter) noteWrite(keys int) {
	m.keys, m.allKeys, m.writes = m.keys+keys, m.allKeys+keys, m.writes+1
}

func (m *meter) measure(values accumulators, groups int) int {
	if m.measured && (m.writes == 0 || m.keys*measureShare < groups && m.writes < measureWrites) {
		return m.sized + m.guessed
	}
	guesses := m.allKeys >= m.guessedAtKeys+m.guessedAtKeys/4
	if guesses {
		m.guessed, m.guessedAtKeys = 0, max(m.allKeys, groups)
	}
	m.sized = 0
	for _, value := range values {
		if sizer, tells := value.(plugins.Sizer); tells {
			m.sized += sizer.MemoryBytes()
		} else if guesses {
			m.guessed += guessedGroupBytes*groups + guessedGrowth*len(value.Encode(nil))
		}
	}
	m.growth = min(groups-m.groups, m.keys)
	m.measured, m.groups, m.keys, m.writes = true, groups, 0, 0
	return m.sized + m.guessed
}
