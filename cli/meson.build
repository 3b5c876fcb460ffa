cli_sources = files(
  'bench.c',
  'check.c',
  'files.c',
  'main.c',
  'options.c',
  'pipeline.c',
  'run.c',
  'shuffle.c',
  'update.c',
)
subdir('explain')
