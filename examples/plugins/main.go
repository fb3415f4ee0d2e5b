// Dice is tridentctl with five plugins added. To build it, in this folder:
//
//	go work init . ../.. && go build
package main

import "tridentctl/cmd"

func main() {
	cmd.Main(diceSpout, factorsFunction, spreadAggregate, folderSink, ltsvFormat)
}
