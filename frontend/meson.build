parser = custom_target(
  'parser',
  input: 'parser.y',
  output: ['parser.c', 'parser.h'],
  command: [find_program('bison'), '-Wall', '--defines=@OUTPUT1@', '-o', '@OUTPUT0@', '@INPUT@'],
)
lexer = custom_target(
  'lexer',
  input: 'lexer.l',
  output: 'lexer.c',
  command: [find_program('flex'), '-o', '@OUTPUT@', '@INPUT@'],
)

sources += [parser, lexer]
sources += files(
  'alias_classes.c',
  'atomics.c',
  'attributes.c',
  'calls.c',
  'errors.c',
  'expansions.c',
  'function.c',
  'intrinsics.c',
  'literals.c',
  'memcmp.c',
  'metadata.c',
  'modifiers.c',
  'module.c',
  'operations.c',
  'symbols.c',
  'types.c',
  'values.c',
  'words.c',
  'x86_intrinsics.c',
)
