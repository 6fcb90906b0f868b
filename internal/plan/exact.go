package plan

import (
	"strings"

	"heddle/internal/ir"
)

// The intrinsics for an fmin and an fmax that return their first argument if the two are equal, as -0 and +0 are.
const (
	FirstMin = "first.min"
	FirstMax = "first.max"
)

// withHostsArithmetic keeps from a device's library the calls that the host's compiler settles by itself.
// It adds to onHost the values of the variables that it brings in.
func withHostsArithmetic(list []ir.Stmt, onHost ir.Bindings) []ir.Stmt {
	named := map[string]*ir.Var{}
	var exact func(e ir.Expr) ir.Expr
	exact = func(e ir.Expr) ir.Expr {
		call, ok := e.(*ir.Intrinsic)
		if !ok || call.T.Kind != ir.Float || call.T.Size > 8 || len(call.Args) == 0 {
			return nil
		}
		if key := ir.Key(call); ir.IsConstant(call) {
			if named[key] == nil {
				named[key] = ir.NewVar("constant", call.T)
				onHost[named[key]] = call
			}
			return named[key]
		}
		call = ir.MapOperands(call, func(x ir.Expr) ir.Expr { return ir.Replace(x, exact) }).(*ir.Intrinsic)
		x, y := call.Args[0], call.Args[len(call.Args)-1]
		switch name := strings.TrimSuffix(call.Name, "f"); {
		case name == "pow" && ir.LiteralValue(y) == 2:
			return ir.Apply(ir.Mul, x, x)
		case name == "pow" && ir.LiteralValue(y) == 1:
			return x
		case name == "pow" && ir.LiteralValue(y) == -1:
			return ir.Apply(ir.Div, ir.Number(call.T, 1), x)
		case name == "fmin" || name == "fmax":
			if ir.IsConstant(y) { // of two zeros, compilers take a constant, and otherwise mostly the first
				x, y = y, x
			}
			return &ir.Intrinsic{Name: map[string]string{"fmin": FirstMin, "fmax": FirstMax}[name], Args: []ir.Expr{x, y}, T: call.T}
		}
		return call
	}
	return ir.ReplaceAll(list, exact)
}
