// Tridentctl runs Storm Trident topologies, written in YAML, in one process.
package main

import "tridentctl/cmd"

func main() {
	// Pass your own plugins here to build a tridentctl that has them too.
	cmd.Main()
}
