sources += files(
  'slp.c',
)
