sources += files(
  'prepare/convert.c',
  'prepare/copy.c',
  'prepare/overlap.c',
  'prepare/region.c',
  'prepare/unroll.c',
  'prepare/version.c',
  'combine/combine.c',
  'slp.c',
)
