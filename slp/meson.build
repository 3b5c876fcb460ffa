sources += files(
  'combine/combine.c',
  'slp.c',
)
