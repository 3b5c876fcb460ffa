# The page becomes two C strings, for what goes before the report and after it. Meson reads the
# files when it configures, and configures again when one changes.
fs = import('fs')
page = fs.read('page/page.html')
foreach part : ['page.css', 'dom.js', 'steps.js', 'graph.js', 'lights.js', 'source.js', 'ledger.js', 'page.js']
  page = page.replace('/* @0@ */'.format(part), fs.read('page' / part))
endforeach
foreach escape : [['\\', '\\\\'], ['"', '\\"'], ['?', '\\?'], ['\n', '\\n']]
  page = page.replace(escape[0], escape[1])
endforeach
halves = page.split('/* report */')
configure_file(
  output: 'page.h',
  configuration: {
    'PAGE_BEFORE_REPORT': '"' + halves[0] + '"',
    'PAGE_AFTER_REPORT': '"' + halves[1] + '"',
  },
)

sources += files('dot.c', 'explain.c', 'grade.c', 'json.c', 'places.c', 'remarks.c', 'report.c', 'text.c')
