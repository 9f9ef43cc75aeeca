#pragma once

/// Declares and yields the function `name` of the enclosing namespace, whose type is `Signature`
/// and which another file defines. An entry of a list is then one line, and needs no header.
// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and a declarator
#define FAULTLINE_EXTERN(Signature, name) \
  [] {                                    \
    extern Signature name;                \
    return &name;                         \
  }()
// NOLINTEND(bugprone-macro-parentheses)
