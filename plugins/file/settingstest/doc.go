// Package settingstest holds a property test of the file spout in whole runs: after a run
// that failed, was killed or finished, a change of options gives the result of a clean
// run or a refusal that names the option.
package settingstest
