sources += files(
  'inst_cost.c',
  'lower.c',
  'price.c',
  'target.c',
)
subdir('emit')
subdir('legalize')
subdir('machine')
subdir('select')
subdir('shuffle')
