cli_sources = files(
  'files.c',
  'main.c',
  'options.c',
  'pipeline.c',
)
subdir('explain')
