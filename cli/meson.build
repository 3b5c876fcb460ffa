cli_sources = files(
  'files.c',
  'main.c',
  'options.c',
  'pipeline.c',
  'shuffle.c',
)
subdir('explain')
