sources += files('machine.c')
subdir('vector')
