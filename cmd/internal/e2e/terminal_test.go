//go:build unix

package e2e

import (
	"io"
	"os"
	"reflect"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// A screen is a process on a terminal.
type screen struct {
	*process
	keyboard *os.File
	initial  *term.State
}

func (w *world) onTerminal(line string) *screen {
	w.t.Helper()
	keyboard, tty, err := pty.Open()
	check(w.t, err)
	defer tty.Close()
	w.t.Cleanup(func() { keyboard.Close() })
	s := &screen{keyboard: keyboard}
	s.initial, err = term.GetState(int(keyboard.Fd()))
	check(w.t, err)

	cmd := w.command(strings.Fields(line)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.process = w.start(cmd, func(p *process) { _, _ = io.Copy(p, keyboard) }) // a terminal's end is an error
	return s
}

func (s *screen) press(keys string) {
	s.t.Helper()
	_, err := s.keyboard.WriteString(keys)
	check(s.t, err)
}

// answer waits for a prompt, and types a line.
func (s *screen) answer(prompt, line string) {
	s.t.Helper()
	s.expect(prompt)
	s.press(line + "\n")
}

// echoes reports whether the terminal is as it was at first.
func (s *screen) echoes() bool {
	s.t.Helper()
	now, err := term.GetState(int(s.keyboard.Fd()))
	check(s.t, err)
	return reflect.DeepEqual(now, s.initial)
}

// whisper waits for a prompt that turns the echo off, and presses keys.
func (s *screen) whisper(prompt, keys string) {
	s.t.Helper()
	s.expect(prompt)
	if !eventually(func() bool { return !s.echoes() }) {
		s.t.Fatalf("the echo stays on at %q", prompt)
	}
	s.press(keys)
}
