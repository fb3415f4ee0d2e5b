package memory

// Share is a part of a budget for holders that can do with less, or give up. They take from
// it at the same time. Its methods may be called from any goroutine.
type Share struct {
	account *Account
	limit   int64
}

// Each share is the budget divided by one of these.
const (
	sortShare   = 8
	queryShare  = 8
	staticShare = 4
)

// NewSortShare returns the share of all sorts for dumps and reports.
func (b *Budget) NewSortShare() *Share { return &Share{b.NewAccount(), b.Total() / sortShare} }

// NewQueryShare returns the share of the tuples that all DRPC requests hold.
func (b *Budget) NewQueryShare() *Share { return &Share{b.NewAccount(), b.Total() / queryShare} }

// NewStaticShare returns the share of all read-only tables.
func (b *Budget) NewStaticShare() *Share { return &Share{b.NewAccount(), b.Total() / staticShare} }

// Limit returns the size of the share.
func (s *Share) Limit() int64 { return s.limit }

// Add records that a holder uses more, or less if bytes is negative.
func (s *Share) Add(bytes int64) { s.account.Add(bytes) }

// IsExceeded reports whether the holders use more than the share.
func (s *Share) IsExceeded() bool { return s.account.Bytes() > s.limit }
