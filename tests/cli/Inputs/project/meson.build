project('mixer', 'c')
executable('mixer', 'main.c', link_with: static_library('mix', 'mix.c'))
