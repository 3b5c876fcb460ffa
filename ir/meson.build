sources += files(
  'atomic.c',
  'build.c',
  'clone.c',
  'constant.c',
  'graft.c',
  'ir.c',
  'mask.c',
  'names.c',
  'ops.c',
  'outline.c',
  'print.c',
  'type.c',
  'verify.c',
)
subdir('analysis')
subdir('transform')
