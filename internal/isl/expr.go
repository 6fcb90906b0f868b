package isl

/*
#include <isl/ast.h>
#include <isl/id.h>
#include <isl/val.h>
*/
import "C"

import "heddle/internal/ir"

// Expr is an integer expression or a condition, over named parameters.
type Expr struct {
	name  string
	value int64
	op    C.enum_isl_ast_expr_op_type
	args  []*Expr
}

// largest keeps sums of products with parameters within 64 bits.
const largest = 1 << 44

// takeExpr frees e. It returns nil if e is nil or holds a huge number.
func takeExpr(e *C.isl_ast_expr) *Expr {
	defer C.isl_ast_expr_free(e)
	switch C.isl_ast_expr_get_type(e) {
	case C.isl_ast_expr_id:
		id := C.isl_ast_expr_get_id(e)
		defer C.isl_id_free(id)
		return &Expr{name: C.GoString(C.isl_id_get_name(id))}
	case C.isl_ast_expr_int:
		v := C.isl_ast_expr_get_val(e)
		defer C.isl_val_free(v)
		if C.isl_val_cmp_si(v, largest) > 0 || C.isl_val_cmp_si(v, -largest) < 0 {
			return nil
		}
		return &Expr{value: int64(C.isl_val_get_num_si(v))}
	case C.isl_ast_expr_op:
		out := &Expr{op: C.isl_ast_expr_op_get_type(e)}
		for i := range C.isl_ast_expr_op_get_n_arg(e) {
			arg := takeExpr(C.isl_ast_expr_op_get_arg(e, i))
			if arg == nil {
				return nil
			}
			out.args = append(out.args, arg)
		}
		return out
	}
	return nil
}

var operators = map[C.enum_isl_ast_expr_op_type]ir.Op{
	C.isl_ast_expr_op_and: ir.AndAlso, C.isl_ast_expr_op_and_then: ir.AndAlso,
	C.isl_ast_expr_op_or: ir.OrElse, C.isl_ast_expr_op_or_else: ir.OrElse,
	C.isl_ast_expr_op_max: ir.Max, C.isl_ast_expr_op_min: ir.Min,
	C.isl_ast_expr_op_add: ir.Add, C.isl_ast_expr_op_sub: ir.Sub, C.isl_ast_expr_op_mul: ir.Times,
	C.isl_ast_expr_op_div: ir.Div, C.isl_ast_expr_op_fdiv_q: ir.FloorDiv, C.isl_ast_expr_op_pdiv_q: ir.Div,
	C.isl_ast_expr_op_pdiv_r: ir.Rem, C.isl_ast_expr_op_zdiv_r: ir.Rem,
	C.isl_ast_expr_op_eq: ir.Eq, C.isl_ast_expr_op_le: ir.Le, C.isl_ast_expr_op_lt: ir.Lt,
	C.isl_ast_expr_op_ge: ir.Ge, C.isl_ast_expr_op_gt: ir.Gt,
}

// IR returns the expression with the given I64 value for each parameter.
func (e *Expr) IR(parameter func(name string) ir.Expr) ir.Expr {
	var args []ir.Expr
	for _, arg := range e.args {
		args = append(args, arg.IR(parameter))
	}
	switch {
	case e.name != "":
		return parameter(e.name)
	case args == nil:
		return ir.Long(e.value)
	case e.op == C.isl_ast_expr_op_minus:
		return ir.Minus(ir.Long(0), args[0])
	case e.op == C.isl_ast_expr_op_cond || e.op == C.isl_ast_expr_op_select:
		return ir.Choose(args[0], args[1], args[2])
	}
	return ir.Fold(operators[e.op], args[0], args[1:]...)
}
