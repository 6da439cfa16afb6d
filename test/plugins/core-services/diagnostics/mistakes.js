const mistake = (headers, declarations, statement, missing, standard = 17) => ({
  source: `${headers.map((name) => `#include <${name}>\n`).join('')}${declarations}\nvoid f() {\n  ${statement}\n}\n`,
  line: headers.length + 3,
  statement,
  missing,
  options: `-std=c++${standard}`,
});
const P = 'struct P { int x; };';

/** Ordinary mistakes that go through the standard library. `missing` is what the message has to name. */
export const MISTAKES = {
  sort: mistake(['algorithm', 'vector'], `${P} std::vector<P> v;`, 'std::sort(v.begin(), v.end());', /operator<.*P/),
  set: mistake(['set'], `${P} std::set<P> s;`, 's.insert(P{1});', /operator<.*P/),
  find: mistake(['algorithm'], `${P} P a[2];`, 'std::find(a, a + 2, P{1});', /operator==.*P/),
  accumulate: mistake(['numeric'], `${P} P a[2];`, 'std::accumulate(a, a + 2, 0);', /operator\+.*P/),
  print: mistake(['ostream'], `${P} extern std::ostream out;`, 'out << P{1};', /operator<<.*P/),
  hashMap: mistake(['unordered_map'], P, 'std::unordered_map<P, int> m;', /std::hash<P>/),
  hashPair: mistake(
    ['unordered_set'],
    '',
    'std::unordered_set<std::pair<int, int>> s;',
    /std::hash<std::pair<int, int>/,
  ),
  copyPointer: mistake(['memory'], 'std::unique_ptr<int> p;', 'auto q = p;', /unique_ptr<int>.* cannot be copied/),
  pushPointer: mistake(
    ['memory', 'vector'],
    'std::unique_ptr<int> p; std::vector<std::unique_ptr<int>> v;',
    'v.push_back(p);',
    /unique_ptr<int>.* cannot be copied/,
  ),
  copyVector: mistake(
    ['memory', 'vector'],
    'std::vector<std::unique_ptr<int>> v;',
    'auto w = v;',
    /unique_ptr<int>.* cannot be copied|constructible/,
  ),
  emplace: mistake(
    ['vector'],
    'struct P { P(int); }; std::vector<P> v;',
    'v.emplace_back(1, 2);',
    /constructor.*P|P::P/,
  ),
  makeUnique: mistake(['memory'], 'struct P { P(int); };', 'std::make_unique<P>("a");', /constructor.*P|const char/),
  makeShared: mistake(['memory'], 'struct P { P(int); };', 'std::make_shared<P>();', /constructor.*P|P::P/),
  mapDefault: mistake(['map'], 'struct P { P(int); }; std::map<int, P> m;', 'm[1];', /constructor.*P|P::P/),
  resize: mistake(['vector'], 'struct P { P(int); }; std::vector<P> v;', 'v.resize(3);', /constructor.*P|P::P/),
  sortList: mistake(
    ['algorithm', 'list'],
    'std::list<int> l;',
    'std::sort(l.begin(), l.end());',
    /operator-.*_List_iterator/,
  ),
  constMap: mistake(['map'], 'extern const std::map<int, int> m;', 'm[1];', /const std::map<int, int>/),
  thread: mistake(['thread'], 'void g(int&); int n;', 'std::thread t(g, n);', /invocable/),
  variant: mistake(['variant'], 'std::variant<int, long> v;', 'std::get<char>(v);', /exactly once/),
  tuple: mistake(['tuple'], 'std::tuple<int> t;', 'std::get<2>(t);', /in range|get/),
  functionCopy: mistake(
    ['functional', 'memory'],
    'std::unique_ptr<int> p;',
    'std::function<void()> g = [q = std::move(p)] {};',
    /copy/,
  ),
  incomplete: mistake(['memory'], 'struct P; P* make();', 'std::unique_ptr<P> p(make());', /incomplete type.*P/),
  concept: mistake(
    ['concepts'],
    'template <std::integral T> void g(T);',
    'g(1.5);',
    /integral.*double|double.*integral/,
    20,
  ),
  rangesSort: mistake(['algorithm'], `${P} P a[2];`, 'std::ranges::sort(a);', /sortable/, 20),
};
