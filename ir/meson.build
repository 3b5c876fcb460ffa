sources += files(
  'build.c',
  'constant.c',
  'ir.c',
  'mask.c',
  'ops.c',
  'type.c',
  'uses.c',
)
