// Package lex splits C text, preprocessed or not, into tokens. It knows just
// enough to find keywords, brackets and directives without a parser.
package lex

import (
	"bytes"

	"heddle/internal/source"
)

// Kind is the class of a token.
type Kind uint8

// The classes of token.
const (
	Word      Kind = iota // an identifier or keyword
	Literal               // a number, string or character
	Punct                 // one byte of punctuation
	Directive             // a whole logical line that starts with '#'
)

// Token is a piece of the scanned text.
type Token struct {
	Kind Kind
	Text string
	Line int // counted from 1 in the scanned text
	source.Span
}

// IsLoopKeyword reports whether the token is for, while or do.
func (t Token) IsLoopKeyword() bool {
	return t.Kind == Word && (t.Text == "for" || t.Text == "while" || t.Text == "do")
}

// BOM is the byte order mark that some editors put first in a file.
const BOM = "\xef\xbb\xbf"

type scanner struct {
	text string
	at   int
}

// Scan returns the tokens of text, without comments and white space.
func Scan(text []byte) []Token {
	s := scanner{text: string(text)}
	if bytes.HasPrefix(text, []byte(BOM)) {
		s.at = len(BOM)
	}
	var tokens []Token
	line, counted, lineStart := 1, 0, true
	for {
		s.skipBlanks()
		if s.at >= len(text) {
			return tokens
		}
		if s.text[s.at] == '\n' {
			s.at++
			lineStart = true
			continue
		}
		start := s.at
		kind := s.token()
		if lineStart && s.text[start] == '#' {
			kind = Directive
			s.restOfLine()
		}
		line += bytes.Count(text[counted:start], []byte{'\n'})
		counted, lineStart = start, false
		tokens = append(tokens, Token{kind, s.text[start:s.at], line, source.Span{Start: start, End: s.at}})
	}
}

func (s *scanner) peek(ahead int) byte {
	if s.at+ahead < len(s.text) {
		return s.text[s.at+ahead]
	}
	return 0
}

// skipSplice passes a backslash that joins two lines, if one stands here.
func (s *scanner) skipSplice() bool {
	switch {
	case s.peek(0) != '\\':
		return false
	case s.peek(1) == '\n':
		s.at += 2
	case s.peek(1) == '\r' && s.peek(2) == '\n':
		s.at += 3
	default:
		return false
	}
	return true
}

// skipBlanks stops at a token or at the end of the logical line.
func (s *scanner) skipBlanks() {
	for s.at < len(s.text) {
		switch c := s.peek(0); {
		case c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v':
			s.at++
		case s.skipSplice():
		case c == '/' && s.peek(1) == '*':
			for s.at += 2; s.at < len(s.text) && (s.peek(0) != '*' || s.peek(1) != '/'); {
				s.at++
			}
			s.at = min(s.at+2, len(s.text))
		case c == '/' && s.peek(1) == '/':
			for s.at < len(s.text) && s.peek(0) != '\n' {
				if !s.skipSplice() {
					s.at++
				}
			}
		default:
			return
		}
	}
}

func (s *scanner) restOfLine() {
	for {
		end := s.at
		if s.skipBlanks(); s.at >= len(s.text) || s.peek(0) == '\n' {
			s.at = end
			return
		}
		s.token()
	}
}

func (s *scanner) token() Kind {
	c := s.peek(0)
	s.at++
	switch {
	case c == '"' || c == '\'':
		s.quoted(c)
		return Literal
	case isDigit(c) || c == '.' && isDigit(s.peek(0)):
		s.number()
		return Literal
	case isWordByte(c):
		for isWordByte(s.peek(0)) {
			s.at++
		}
		return Word
	}
	return Punct
}

func (s *scanner) quoted(quote byte) {
	for s.at < len(s.text) && s.peek(0) != '\n' {
		if s.skipSplice() {
			continue
		}
		c := s.peek(0)
		s.at++
		if c == quote {
			return
		}
		if c == '\\' && s.at < len(s.text) {
			s.at++
		}
	}
}

func (s *scanner) number() {
	for {
		c, before := s.peek(0), s.peek(-1)|0x20
		signedExponent := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		if !isWordByte(c) && c != '.' && !signedExponent && (c != '\'' || !isDigit(s.peek(1))) {
			return
		}
		s.at++
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}
