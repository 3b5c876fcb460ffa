project(
  'slpc',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'optimization=3', 'debug=false', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Folding and the interpreter must round each operation as the IR says.
add_project_arguments('-ffp-contract=off', '-Wshadow', '-Wvla', language: 'c')
# No symbol of the library can be replaced from outside, so calls within a file may be inlined.
add_project_arguments(cc.get_supported_arguments('-fno-semantic-interposition'), language: 'c')
# Tuned for no core, GCC clears small structs with string instructions, which are slow to start.
add_project_arguments(cc.get_supported_arguments('-mtune=skylake'), language: 'c')
# Inlining across files. For that, clang would need an archiver and a linker of its own version.
if cc.get_id() == 'gcc' and get_option('optimization') == '3'
  add_project_arguments('-flto=auto', language: 'c')
  add_project_link_arguments('-flto=auto', language: 'c')
endif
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
subdir('pipeline')
subdir('explain')
subdir('lib')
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

install_symlink('slpcc', pointing_to: 'slpc', install_dir: get_option('bindir'))

# The installed library exports what lib/slpc.h declares, and nothing else.
installed = [slpc]
if host_machine.system() != 'emscripten'
  libslpc = shared_library(
    'slpc',
    link_whole: core,
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'lib/exports.map',
    link_depends: 'lib/exports.map',
    dependencies: libm,
    version: meson.project_version(),
    install: true,
  )
  installed += libslpc
  install_headers('lib/slpc.h')
  import('pkgconfig').generate(libslpc, description: 'An SLP vectorizer with an AVX2 back end')
endif

install_man('docs/slpc.1')
install_data(
  'cli/completion.bash',
  rename: 'slpc',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)

subdir('tests')
