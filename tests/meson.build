# For each NAME, unit/NAME.c defines `Suite *NAME_suite(void)`.
unit_suites = [
  'alias',
  'backend',
  'cfg',
  'cost',
  'divide',
  'evaluate',
  'expand',
  'mask',
  'planner',
  'meaning',
  'slp',
  'source',
  'table',
]

check = dependency('check', required: get_option('unit_tests'))
if check.found()
  unit_sources = ['unit/main.c', 'unit/support.c']
  suite_list = ''
  foreach name : unit_suites
    unit_sources += 'unit' / name + '.c'
    suite_list += 'X(@0@)'.format(name)
  endforeach
  unit = executable(
    'unit-tests',
    unit_sources,
    c_args: '-DSUITES=' + suite_list,
    include_directories: root,
    link_with: core,
    dependencies: [check, libm],
    build_by_default: false,
  )
  test('unit', unit, timeout: 1200)
endif

prepare = executable(
  'prepare',
  'slp/prepare/prepare.c',
  include_directories: root,
  link_with: core,
  dependencies: libm,
)

generate = executable('generate', 'generator/generate.c', include_directories: root, link_with: core)

# scripts/fuzz builds this, with clang.
executable(
  'fuzz-target',
  'fuzz/target.c',
  include_directories: root,
  link_with: core,
  link_args: '-fsanitize=fuzzer',
  dependencies: libm,
  build_by_default: false,
)

test('lit', files('lit'), args: ['-v', meson.current_source_dir()], env: {'SLPC': slpc.full_path()}, depends: [installed, generate, prepare], timeout: 1200)
test('examples', files('lit'), args: ['-v', meson.project_source_root() / 'examples'], env: {'SLPC': slpc.full_path()}, depends: slpc, timeout: 1200)
test('page', find_program('python3', required: false, disabler: true), args: [files('explain/page.py'), slpc], timeout: 1200)
test('docs', files('../scripts/refresh-docs'), args: ['--check', '--slpc', slpc], timeout: 1200)
