project(
  'slpc',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'optimization=2', 'debug=false', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Folding and the interpreter must round each operation as the IR says.
add_project_arguments('-ffp-contract=off', '-Wshadow', '-Wvla', language: 'c')
libm = [cc.find_library('m', required: false), cc.find_library('dl', required: false)]
root = include_directories('.')

# Each folder adds its files to `sources`.
sources = []
subdir('base')
subdir('ir')
subdir('frontend')
subdir('slp')
subdir('x86')
subdir('check')
core = static_library('slpc', sources, include_directories: root, dependencies: libm)

subdir('cli')
slpc = executable(
  'slpc',
  cli_sources,
  c_args: '-DSLPC_VERSION="@0@"'.format(meson.project_version()),
  include_directories: root,
  link_with: core,
  dependencies: libm,
  install: true,
)

install_man('docs/slpc.1')
install_data(
  'cli/completion.bash',
  rename: 'slpc',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)

subdir('tests')
