sources += files(
  'arena.c',
  'memory.c',
  'process.c',
  'source.c',
  'sort.c',
  'table.c',
  'text.c',
)
