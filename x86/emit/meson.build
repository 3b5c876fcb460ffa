sources += files(
  'data.c',
  'debug.c',
  'frame.c',
  'function.c',
  'instruction.c',
  'layout.c',
  'symbols.c',
)
