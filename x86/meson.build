sources += files('machine.c')
subdir('vector')
subdir('shuffle')
