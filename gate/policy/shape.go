package policy

import (
	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// A shape is the part of a value that rules can observe. The rest of a call is
// never converted for Cedar, so a large argument that no rule reads is free.
//
// A nil shape observes nothing. Any other observes that the value is there,
// its type, and the members in fields.
type shape struct {
	whole  bool // and everything else in it
	fields map[cedar.String]*shape
}

// readsOf returns what conditions can observe of the context.
func readsOf(conditions []ast.ConditionType) *shape {
	context := new(shape)
	visit := func(n ast.IsNode) bool {
		if has, ok := n.(ast.NodeTypeHas); ok {
			return context.follow(ast.NodeTypeAccess(has)) == nil
		}
		end := context.follow(n)
		if end != nil {
			end.whole = true
		}
		return end == nil
	}
	for _, c := range conditions {
		ast.Inspect(ast.NewNode(c.Body), visit)
	}
	return context
}

// follow adds n to the context's shape s and returns its end, if n is a path
// such as context.args.path. Otherwise it returns nil.
func (s *shape) follow(n ast.IsNode) *shape {
	switch n := n.(type) {
	case ast.NodeTypeVariable:
		if n.Name == "context" {
			return s
		}
	case ast.NodeTypeAccess:
		if parent := s.follow(n.Arg); parent != nil {
			return parent.add(n.Value)
		}
	}
	return nil
}

// add returns the shape of a member, which is observed from now on.
func (s *shape) add(name cedar.String) *shape {
	if s.fields == nil {
		s.fields = make(map[cedar.String]*shape)
	}
	if s.fields[name] == nil {
		s.fields[name] = new(shape)
	}
	return s.fields[name]
}

// merge adds to s whatever other observes.
func (s *shape) merge(other *shape) {
	s.whole = s.whole || other.whole
	for name, field := range other.fields {
		s.add(name).merge(field)
	}
}

// A view is the union of two shapes: those of the rules for any tool and of the
// rules for one. It saves copying the first for every tool.
type view [2]*shape

func (v view) hidden() bool { return v == view{} }

func (v view) whole() bool { return v[0] != nil && v[0].whole || v[1] != nil && v[1].whole }

func (v view) member(name string) view {
	for i, s := range v {
		if s != nil && !s.whole {
			v[i] = s.fields[cedar.String(name)]
		}
	}
	return v
}
