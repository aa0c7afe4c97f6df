// Package peers tests gatelog's programs against those of other projects.
// It is a module of its own so that their dependencies stay out of gatelog's.
package peers
