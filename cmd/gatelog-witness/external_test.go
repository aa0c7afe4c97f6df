//go:build external

package main

import "testing"

func TestScriptsWithOpenSSH(t *testing.T) { runScripts(t, "testdata/external") }
