package device

import (
	"net/mail"
	"strings"
	"testing"
)

// FuzzPayee holds that a payee is known only if a mail program would find that address and no other.
func FuzzPayee(f *testing.F) {
	const address = "pay@acme.example"
	p := &Policy{Payees: []payee{{"Acme", address}, {"Globex", "bills@globex.example"}}}
	for _, display := range []string{"", "Acme ", `"Acme, Inc." `, "x@evil.example, Acme", "Acme (x) ", "g: Acme", "Glоbex "} {
		f.Add(display+"<"+address+">", "Acme")
	}
	f.Add("pay@аcme.example", "")
	f.Fuzz(func(t *testing.T, written, name string) {
		who := p.identify(written, name)
		if who.known == nil {
			return
		}
		list, err := mail.ParseAddressList(written)
		if strings.Count(written, "@") != 1 || !strings.Contains(written, who.known.Address) ||
			err == nil && (len(list) != 1 || list[0].Address != who.known.Address) {
			t.Errorf("%q passes for %s, and is read as %v", written, who.known.Address, list)
		}
	})
}

// FuzzPaste holds that pasted text is told from keys wherever the reads happen to end.
func FuzzPaste(f *testing.F) {
	f.Add("y"+pasteStart+"yyy"+pasteEnd+"y", []byte{3, 1, 4})
	f.Add("\x1b[20"+pasteStart+pasteStart+"\x1b[201y"+pasteEnd+pasteEnd, []byte{0})
	f.Fuzz(func(t *testing.T, input string, reads []byte) {
		var k keyboard
		for i, done := 0, 0; done < len(input) && len(reads) > 0; i++ {
			end := min(done+1+int(reads[i%len(reads)]), len(input))
			start := strings.LastIndex(input[:done], pasteStart)
			want := start > strings.LastIndex(input[:done], pasteEnd) || strings.LastIndex(input[:end], pasteStart) > start
			if got := k.isPasted([]byte(input[done:end])); got != want {
				t.Fatalf("after %q, that %q is pasted is %v", input[:done], input[done:end], got)
			}
			done = end
		}
	})
}
