package cli

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
)

// TokenEnv names the variable that stands in for --token-file.
const TokenEnv = "GATELOG_TOKEN_FILE"

// ReadToken reads a file that holds one bearer token.
func ReadToken(path string) (string, error) {
	data, err := text.ReadFile(path, 4<<10)
	if err != nil {
		return "", fmt.Errorf("reading the token: %w", err)
	}
	token := strings.TrimSpace(string(data))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one token and nothing else", path)
	}
	return token, nil
}
