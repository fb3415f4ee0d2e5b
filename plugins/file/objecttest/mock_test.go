//go:build !integration

package objecttest

import "tridentctl/plugins/objectstore/objectstoretest"

var service = objectstoretest.Mock
