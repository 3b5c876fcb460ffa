sources += files(
  'pipeline.c',
)
