package shell

import (
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func newParser() *syntax.Parser {
	return syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn))
}

func (sh *shell) parse(script string) ([]*syntax.Stmt, bool) {
	file, err := newParser().Parse(strings.NewReader(script), "")
	if file == nil {
		file = &syntax.File{}
	}
	return file.Stmts, sh.accept(file.Stmts, err)
}

// accept readies what the parser returned for running, or else reports why it cannot run.
func (sh *shell) accept(statements []*syntax.Stmt, err error) bool {
	for i := 0; i < len(statements) && err == nil; i++ {
		syntax.Walk(statements[i], func(node syntax.Node) bool {
			if exp, ok := node.(*syntax.ArithmExp); ok {
				exp.X = narrow(exp.X)
			} else if isExtension(node) {
				err = fmt.Errorf("%s: the simulator's shell runs only POSIX commands", node.Pos())
			}
			return err == nil
		})
	}
	if err != nil {
		sh.status = sh.failf("syntax error: %v", err)
	}
	return err == nil
}

// isExtension reports the parts of mksh's language that this shell would get wrong.
func isExtension(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause, *syntax.TimeClause, *syntax.ExtGlob, *syntax.CStyleLoop:
		return true
	case *syntax.Stmt:
		return n.Coprocess
	case *syntax.ForClause:
		return n.Select
	case *syntax.Assign:
		return n.Array != nil || n.Index != nil
	case *syntax.CmdSubst:
		return n.ReplyVar || n.TempFile
	case *syntax.ParamExp:
		return n.Index != nil || n.Exp != nil && n.Exp.Op == syntax.OtherParamOps
	}
	return false
}

// narrow makes an expression wrap around at 32 bits, as it does in mksh.
func narrow(x syntax.ArithmExpr) syntax.ArithmExpr {
	apply := func(x syntax.ArithmExpr, op syntax.BinAritOperator, n int64) syntax.ArithmExpr {
		return &syntax.BinaryArithm{Op: op, X: x, Y: &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: strconv.FormatInt(n, 10)}}}}
	}
	return apply(apply(apply(x, syntax.Add, 1<<31), syntax.And, 1<<32-1), syntax.Sub, 1<<31)
}
