# Checks that .ci/lint adds to .clang-tidy. They stand apart because older releases, such as those
# in editors, refuse a configuration that has them.
CustomChecks:
  # This is readability-redundant-member-init for constructors only. That check also reports the
  # `{}` after a field, without which GCC warns about designated initialisers that omit the field.
  - Name: redundant-member-init
    Query: |
      match cxxConstructorDecl(unless(isDelegatingConstructor()), forEachConstructorInitializer(
        cxxCtorInitializer(isWritten(), withInitializer(cxxConstructExpr(
          unless(hasAnyArgument(unless(cxxDefaultArgExpr()))),
          unless(requiresZeroInitialization())).bind("call")))))
    Diagnostic:
      - BindName: call
        Message: this initialiser only calls the default constructor
        Level: Warning
