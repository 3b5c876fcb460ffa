sources += files(
  'build.c',
  'constant.c',
  'ir.c',
  'ops.c',
  'type.c',
  'uses.c',
)
