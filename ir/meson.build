sources += files(
  'build.c',
  'constant.c',
  'idiom.c',
  'ir.c',
  'mask.c',
  'ops.c',
  'range.c',
  'type.c',
  'uses.c',
)
