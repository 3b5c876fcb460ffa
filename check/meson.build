sources += files(
  'check.c',
  'input.c',
  'interpret.c',
  'memory.c',
  'native.c',
  'notation.c',
  'steps.c',
  'tool.c',
)
