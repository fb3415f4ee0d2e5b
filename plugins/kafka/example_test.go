//go:build integration

package kafka

import (
	"testing"

	"tridentctl/plugins/internal/testserver"
)

func testExample(t *testing.T, server *testserver.Kafka) {}
