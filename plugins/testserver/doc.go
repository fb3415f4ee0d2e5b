// Package testserver runs real servers, and the real tridentctl, for the tests of
// connectors. All but FreePort and Must has the build tag `integration`.
//
// A server listens on a free loopback port, keeps its data in a temporary folder,
// and stops when its test ends. A package that uses a Job calls Main from its
// TestMain.
package testserver
