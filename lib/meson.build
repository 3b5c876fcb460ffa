sources += files(
  'call.c',
  'check.c',
  'compile.c',
)
