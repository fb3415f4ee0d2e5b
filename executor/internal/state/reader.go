package state

import "tridentctl/internal/wire"

// Reader takes values from the front of a table's stored bytes.
type Reader = wire.Reader
