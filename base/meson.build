sources += files(
  'arena.c',
  'table.c',
  'text.c',
)
