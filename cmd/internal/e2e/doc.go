// Package e2e tests the three commands as the programs that people run. It has only tests.
//
// What is a row of commands is a script in testdata. What needs concurrency,
// signals or a terminal is in Go.
package e2e
