package main

import (
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var factorsFunction = plugins.FunctionType{
	Declaration: plugins.Declaration{Name: "factors", Doc: "Gives each prime factor of a number."},
	Configure: func(def config.Value, input tuple.Schema) plugins.Function {
		if len(input) != 1 || input[0].Type != tuple.Int {
			def.Get("input").Errorf("factors takes one int")
		}
		return plugins.Pure(tuple.Schema{{Name: "factor", Type: tuple.Int}}, factorise)
	},
}

func factorise(in *tuple.Chunk, out plugins.Results) error {
	for row, n := range in.Columns[0].Ints {
		if in.Columns[0].IsNil(row) {
			continue
		}
		if n < 1 {
			out.Reject(row, fmt.Errorf("%d is not positive", n))
		}
		for factor := int64(2); n > 1; factor++ {
			if factor > n/factor {
				factor = n
			}
			for ; n%factor == 0; n /= factor {
				out.Add(row)[0].AppendInt(factor)
			}
		}
	}
	return nil
}
