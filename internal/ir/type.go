package ir

import "math"

// Kind is the class of a type.
type Kind uint8

// The classes of type.
const (
	Bool Kind = iota + 1
	Int
	Float
	Complex
	Pointer
	Aggregate // an array or struct, which is only ever addressed
)

// Type is the type of a value. Types compare with ==.
type Type struct {
	Kind     Kind
	Size     uint8 // bytes in one lane
	Unsigned bool
	Lanes    uint8 // 0 for a scalar
}

// The types that passes name.
var (
	I32    = Type{Kind: Int, Size: 4}
	I64    = Type{Kind: Int, Size: 8}
	U8     = Type{Kind: Int, Size: 1, Unsigned: true}
	U64    = Type{Kind: Int, Size: 8, Unsigned: true}
	F32    = Type{Kind: Float, Size: 4}
	F64    = Type{Kind: Float, Size: 8}
	Truth  = Type{Kind: Bool, Size: 1, Unsigned: true}
	Ptr    = Type{Kind: Pointer, Size: 8}
	Memory = Type{Kind: Aggregate}
)

// IsInteger reports whether the type is an integer or a truth value.
func (t Type) IsInteger() bool { return t.Kind == Int || t.Kind == Bool }

// IsFloating reports whether arithmetic in the type rounds.
func (t Type) IsFloating() bool { return t.Kind == Float || t.Kind == Complex }

// Vector returns the type with that many lanes, or the scalar type for 0.
func (t Type) Vector(lanes int) Type {
	t.Lanes = uint8(lanes)
	return t
}

// Mask returns the type of a comparison between values of this type.
func (t Type) Mask() Type {
	if t.Lanes == 0 {
		return I32
	}
	return Type{Kind: Int, Size: t.Size, Lanes: t.Lanes}
}

// Limits returns the least and greatest value of an integer type, as far as an int64 holds them.
func (t Type) Limits() (least, greatest int64) {
	unused := 64 - 8*uint(t.Size)
	switch {
	case t.Kind == Bool:
		return 0, 1
	case t == U64:
		return 0, math.MaxInt64
	case t.Unsigned:
		return 0, int64(uint64(math.MaxUint64) >> unused)
	}
	return math.MinInt64 >> unused, math.MaxInt64 >> unused
}

// Holds reports whether every value of the integer type other is one of t.
func (t Type) Holds(other Type) bool {
	if t.Kind == Bool || other.Kind == Bool {
		return other.Kind == Bool
	}
	if t.Unsigned == other.Unsigned {
		return t.Size >= other.Size
	}
	return other.Unsigned && t.Size > other.Size
}

// Wrap returns v as the integer type stores it.
func (t Type) Wrap(v int64) int64 {
	unused := 64 - 8*uint(t.Size)
	switch {
	case t.Kind == Bool && v != 0:
		return 1
	case t.Unsigned:
		return int64(uint64(v) << unused >> unused)
	}
	return v << unused >> unused
}
