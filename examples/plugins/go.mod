module example.com/dice

go 1.26.0

require tridentctl v0.0.0

replace tridentctl => ../..
