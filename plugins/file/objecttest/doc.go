// Package objecttest runs topologies that read and write object storage. The service is a
// mock, or with the tag `integration` a real SeaweedFS.
package objecttest
