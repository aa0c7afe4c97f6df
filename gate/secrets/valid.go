package secrets

import (
	"regexp"
	"strconv"
	"sync"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func digitsOf(s string) (digits []byte) {
	for _, c := range []byte(s) {
		if isDigit(c) {
			digits = append(digits, c)
		}
	}
	return digits
}

// One number in ten passes Luhn's check, so a card must also have the prefix
// and length of a network. That leaves timestamps alone.
var network = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:2[2-7]|35|[45]\d)\d{14}|4\d{18}|6\d{15,18})$`)
})

func isCard(s string) bool {
	digits, sum := digitsOf(s), 0
	for i, c := range digits {
		n := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			n = 2*n%10 + 2*n/10
		}
		sum += n
	}
	return sum%10 == 0 && network().Match(digits)
}

// isSSN refuses the parts that the United States never issues.
func isSSN(s string) bool {
	return s[:3] != "000" && s[:3] != "666" && s[4:6] != "00" && s[7:] != "0000"
}

// isSpanishID checks the letter of a DNI, or of an NIE, whose X, Y or Z counts as 0, 1 or 2.
func isSpanishID(s string) bool {
	n, _ := strconv.Atoi(string(digitsOf(s))) // eight digits at most
	if !isDigit(s[0]) {
		n += int(s[0]-'X') * 10_000_000
	}
	return s[len(s)-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[n%23]
}

// isCPF checks the last two digits of a Brazilian taxpayer's number.
func isCPF(s string) bool {
	digits := digitsOf(s)
	checks := func(n int) bool {
		sum := 0
		for i, c := range digits[:n] {
			sum += int(c-'0') * (n + 1 - i)
		}
		return sum*10%11%10 == int(digits[n]-'0')
	}
	return checks(9) && checks(10)
}

// isChineseID applies ISO 7064 MOD 11-2, in which X is ten.
func isChineseID(s string) bool {
	sum := 0
	for _, c := range []byte(s) {
		sum = (2*sum + min(int(c-'0'), 10)) % 11
	}
	return sum == 1
}

// isPhone refuses what is short enough to be a date or an amount.
func isPhone(s string) bool { return len(digitsOf(s)) >= 10 }

// notMail matches a Git remote, an scp path, a version and an image's scale.
var notMail = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^git@|:|@v?\d+\.\d|@\dx\.`) })

func isMail(s string) bool { return !notMail().MatchString(s) }
