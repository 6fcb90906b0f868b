package syntax_test

import (
	"strings"
	"testing"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/nestgen/fortran"
)

// A table pairs sources with their trees.
type table [][2]string

// check parses each source between a head and a tail, as it is and in upper case with CRLF, and compares a part of the tree.
func (tests table) check(t *testing.T, head, tail string, show func(*syntax.Unit) string) {
	t.Helper()
	for _, test := range tests {
		text := head + test[0] + tail
		for _, text := range []string{text, strings.ToUpper(strings.ReplaceAll(text, "\n", "\r\n"))} {
			file := syntax.Parse(split(text, free))
			if got := words(each(file.Units, "; ", show), showProblems(file)); !strings.EqualFold(got, test[1]) {
				t.Errorf("%q\n got %s\nwant %s", text, got, test[1])
				break
			}
		}
	}
}

var expressions = table{
	{"a - b - c*d/e", "<- <- a b> </ <* c d> e>>"},
	{"a**b**c", "<** a <** b c>>"},
	{"-a**2 + b", "<+ <- <** a 2>> b>"},
	{"-a*b", "<- <* a b>>"},
	{"a*-b*c", "<* <* a <- b>> c>"},
	{"a**-b*c", "<* <** a <- b>> c>"},
	{"a + (b + c)", "<+ a <() <+ b c>>>"},
	{".not. a < b .and. c .or. d .xor. e", "<.neqv. <.or. <.and. <.not. << a b>> c> d> e>"},
	{"a // b == c", "<== <// a b> c>"},
	{".inverse. a .cross. b + c", "<.cross. <.inverse. a> <+ b c>>"},
	{"1.eq.2.e0.or.1.d-3.ge..5_dp", "<.or. <== 1 r2.e0> <>= r1.d-3 r.5_dp>>"},
	{"1e5 + 2_8 + 3.", "<+ <+ r1e5 2_8> r3.>"},
	{"(1.0, -2)", "<complex r1.0 <- 2>>"},
	{".true._1 .neqv. .false.", "<.neqv. .true._1 .false.>"},
	{"a(i)%b(:, 2:, ::2, n:1:-1)%c", "a(i)%b(:,2:,::2,n:1:<- 1>)%c"},
	{"f(a == b, dim=1, mask=c /= d)", "f(<== a b>,dim=1,mask=</= c d>)"},
	{"(/ a/b, 2 /)", "[</ a b> 2]"},
	{"[real(8) :: (i, (j*i, j = 1, i), i = 1, n, 2), (1, 2)]", "[real/8 [i [<* j i> for j=1:i] for i=1:n:2] <complex 1 2>]"},
	{"[real_pair :: p]", "[type/real_pair p]"},
	{"'a)''b'(1:2)", "'a)''b'(1:2)"},
	{"iand(z'ff', a[2])", "iand(?z'ff',?a[2])"},
}

func TestExpressions(t *testing.T) {
	expressions.check(t, "x = ", "\nend\n", func(u *syntax.Unit) string { return strings.TrimPrefix(showStmt(u.Body[0]), "x = ") })
}

var statements = table{
	// No word is reserved.
	{"do10i = 1.5; if(1) = 2; end = 3; real = 4; else(2)%call = 5; format(1) = 6", "do10i = r1.5; if(1) = 2; end = 3; real = 4; else(2)%call = 5; format(1) = 6"},
	{"if (a) then_x = 1; if (a) call then", "if a{then_x = 1}; if a{call then()}"},
	{"endless: do; exit endless; end do endless", "endless: do {exit endless}"},
	{"real_part: if (a) then; else real_part; end if real_part", "real_part: if a{} {}"},

	{"do i = 1, n, 2; cycle; enddo", "do i=1:n:2 {cycle}"},
	{"do while (a); end do", "do while <() a> {}"},
	{"do while = 1, 2; end do", "do while=1:2 {}"},
	{"do 10, e1 = 1, n\n10 x = 1", "do e1=1:n {L10 x = 1}"},
	{"do 10 i = 1, n\n10 end do", "do i=1:n {L10 continue}"},
	{"do 10 i = 1, n\ndo 10 j = 1, n\n10 continue\nx = 1", "do i=1:n {do j=1:n {L10 continue} shared}; x = 1"},
	{"do 20 i = 1, n\ndo 10 j = 1, n\n10 if (a) goto 20\n20 continue", "do i=1:n {do j=1:n {L10 if a{goto 20}}; L20 continue}"},
	{"do concurrent (integer :: i = 1:n, j = 1:m:2, i == j) local(t) shared(a); end do", "do concurrent i=1:n j=1:m:2 while <== i j> local[t] {}"},
	{"forall (i = 1:n) a(i) = 0", "do forall i=1:n {a(i) = 0}"},
	{"forall (i = 1:n, m(i)); where (b) a = 0; end forall", "do forall i=1:n while m(i) {where b{a = 0}}"},
	{"if (a) then; x = 1; else if (b) then; else; x = 2\n5 end if", "if a{x = 1} b{} {x = 2}; L5 continue"},
	{"if (x) 1, 2, 3", "if << x 0>{goto 1} <<= x 0>{goto 2} {goto 3}"},
	{"where (a); x = 1; else where (b); x = 2; elsewhere; x = 3; end where", "where a{x = 1} b{x = 2} {x = 3}"},
	{"select case (k); case (:1, 3); x = 1; case default; end select", "select k :1,3{x = 1} {}"},
	{"select type (p => q); type is (real); x = 1; class default; end select", "other select {x = 1} {}"},
	{"associate (y => a(:, j)); block; real t; t = y(1); end block; end associate", "block (y=a(:,j)) {block t real {t = y(1)}}"},
	{"call a%b(1, k=2); call c; return", "call a%b(1,k=2); call c(); return"},
	{"call f(x, ',*(*')", "call f(x,',*(*')"},
	{"call f(x, *10); goto (1, 2) k; return 1; read (5, *, end=9) x", "other call jumps; other goto jumps; other return jumps; other read jumps"},
	{"p => a; print *, 'x = ', x; endfile 3; allocate(a(n), stat=k)", "other =>; other print; other endfile; other allocate"},
	{"x = 1\n10 format (a, ' = ')\ndata y /1/\nx = 2", "x = 1; x = 2"},
	{"!$omp parallel do\ndo i = 1, n\n!$acc wait\nend do\n!$omp end parallel do", "!(parallel do) do i=1:n {!(wait) continue}; !(end parallel do) continue"},

	// What is not understood stays in its place.
	{"x = 1\nfrobnicate y\nx = 2", "x = 1; other jumps; x = 2 problem@3"},
	{"if (a +) then; x = 1; end if", "if ?(a+){x = 1} problem@2"},
	{"do i = 1, +; x = 1; end do", "do while ?i=1,+ {x = 1} problem@2"},
	{"do i = 1, n\nend if", "problem@3"},
}

func TestStatements(t *testing.T) {
	statements.check(t, "subroutine s\n", "\nend\n", func(u *syntax.Unit) string { return each(u.Body, "; ", showStmt) })
}

var declarations = table{
	{"real(kind=dp), dimension(0:n, *), intent(in) :: a, b(:)", "a(0:n,:?*) real/dp in, b(:) real/dp in"},
	{"real*8 d1; complex*16 z; double precision e; byte k", "d1 real/8, e double-real, k integer/1, z complex/8"},
	{"character*8 a, b*(*); character(len=:), allocatable :: c; character(3, 1) d", "a character*8, b character*?*, c character*: allocatable, d character/1*3"},
	{"type(real_t) a; type(real(8)) b; class(*), pointer :: c => null()", "a type/real_t, b real/8, c class-type/* pointer = null()"},
	{"integer n; parameter (n = 2*(3), m = 4); dimension a(n); target a; save :: a", "a(:n) saved target, m parameter = 4, n integer parameter = <* 2 <() 3>>"},
	{"real, intent(in out), optional :: a; real b /1.0/", "a real optional, b real saved"},
	{"use a; use, intrinsic :: b, only: x, y => z, operator(.eq.); use c, only:", "use a, use b only operator(==)=operator(==) x=x y=z, use c only"},
	{"implicit none", "implicit a, implicit i"},
	{"implicit real*8 (a-h, o-z), integer(8) (i-n)", "implicit a real/8, implicit i integer/8"},
	{"common a, b(2) /c/ d, // e\n!$omp threadprivate(/c/)", "a, b(:2), d per-thread, e, common //[a b e], common /c/[d]"},
	{"equivalence (a(1), b), (c, d); namelist /g/ a", "a equivalenced namelist, b equivalenced, c equivalenced, d equivalenced"},
	{"data a /'/'/, b /2*0/", "a saved, b saved"},
	{"procedure(f), pointer :: p; external q", "p external pointer, q external"},
	{"enum, bind(c); enumerator :: a = 4, b; end enum", "a integer/4 parameter = 4, b integer/4 parameter = <+ a 1>"},
	{"type, extends(b) :: t; private; real :: x(3) = 0; contains; final :: f; end type", "type t b active {x(:3) real private = 0}"},
	{"type island; integer is; end type island", "type island {is integer}"},
	{"interface g; module procedure a, b; subroutine c(x); end; end interface g", "generic g[a b c], interface subroutine c [x] (x)"},
	{"real :: a(", "unread problem@2"},
	{"include 'none.h'", "unread problem@2"},
}

func TestDeclarations(t *testing.T) {
	declarations.check(t, "module m\n", "\nend\n", func(u *syntax.Unit) string { return strings.TrimSpace(showSpec(&u.Spec)) })
}

var units = table{
	{"", ""},
	{"x = 1; end", "program main {x = 1}"},
	{"program p; contains; subroutine s(); end subroutine s; end program p", "program p contains {subroutine s}"},
	{"module functions; end module; module procedures; end", "module functions; module procedures"},
	{"submodule (a:b) c; contains; module procedure p; end procedure; end", "module c a contains {subroutine p ( unread)}"},
	{"block data; end block data", "data"},
	{"elemental real(8) function f(x) result(y) bind(c); end", "elemental pure function f [x] y (x, y real/8)"},
	{"impure elemental subroutine s(x); end", "elemental subroutine s [x] (x)"},
	{"character*(*) function f(); end", "function f f (f character*?*)"},
	{"recursive subroutine s(a, *); 9 end", "subroutine s [a *] (*, a) {L9 continue}"},
	{"real functions(10); end", "program main (functions(:10) real)"},
	{"subroutine a; end\nsubroutine b\nx = 1", "subroutine a problem@3"},
}

func TestUnits(t *testing.T) { units.check(t, "", "\n", showUnit) }

func TestMentions(t *testing.T) {
	table{
		{"a(i)%b = f(x, dim=k) + 1.e5_dp", "a i f x k"},
		{"do i = 1, n; x = 1; end do", "i n"},
		{"print *, 'a', (b(j), j = 1, m), c .and. d", "b m c d"},
		{"write (u, fmt=f) x", "u f x"},
	}.check(t, "", "\nend\n", func(u *syntax.Unit) string { return words(syntax.Mentions(u.Body[0])...) })
}

// Fixed form breaks these programs' lines anywhere, within names and numbers too.
func TestBothFormsGiveOneTree(t *testing.T) {
	var trees []string
	for _, form := range []syntax.Form{free, fixed} {
		language := fortran.Dialect{FixedForm: form.Fixed}.Language()
		file := syntax.Parse(split(language.Program(language.Batch(1, 100)...)+language.Harness, form))
		for _, p := range file.Problems {
			t.Errorf("%s: %s", p.Cause, p.Text)
		}
		trees = append(trees, showFile(file))
	}
	if trees[0] != trees[1] || !strings.Contains(trees[0], "nest_100") {
		t.Error("the trees differ, or lack the last nest")
	}
}

// None of these may overflow the stack, or take time that doubles with each level.
func TestDeepNesting(t *testing.T) {
	const depth = 5000
	nest := func(open, inner, end string) string {
		return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
	}
	for _, text := range []string{
		"x = " + nest("(", "1", ")"), "x = " + nest("f(", "1", ")"), "x = " + nest("-", "1", ""), "x = " + nest("2**", "1", ""),
		"x = [" + nest("(", "1", ",i=1,2)") + "]", "x = " + nest("[real(", "1", ")]"),
		nest("type(", "t", ")") + " x y(", nest("do\n", "", "end do\n"), nest("if (a) ", "x = 1", ""),
		nest("subroutine s\ninterface\n", "", "end interface\nend\n"),
	} {
		if file := syntax.Parse(split(text+"\nend\n", syntax.Form{})); len(file.Problems) == 0 {
			t.Errorf("%.30s… gave no problem", text)
		}
	}
}
