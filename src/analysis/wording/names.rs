//! Short names for sentences.

use rustc_hash::FxHashMap;

/// For each path its last segment, or its last two, or all of it: the first that is unique.
pub struct ShortNames<'a>(Vec<&'a str>);

impl<'a> ShortNames<'a> {
    pub fn new(paths: impl Iterator<Item = &'a str>) -> Self {
        let paths: Vec<&str> = paths.collect();
        let mut names = paths.clone();
        for segments in [2, 1] {
            let end = |path: &'a str| {
                path.rmatch_indices('.').nth(segments - 1).map_or(path, |(dot, _)| &path[dot + 1..])
            };
            let mut uses = FxHashMap::<&str, usize>::default();
            paths.iter().for_each(|path| *uses.entry(end(path)).or_default() += 1);
            for (name, short) in names.iter_mut().zip(paths.iter().map(|path| end(path))) {
                if uses[short] == 1 {
                    *name = short;
                }
            }
        }
        Self(names)
    }

    pub fn get(&self, index: usize) -> &'a str {
        self.0[index]
    }
}

#[test]
fn names_are_as_short_as_stays_unique() {
    let names = ShortNames::new(["a.b.one", "a.b.two", "a.c.two", "x.c.two", "top"].into_iter());
    assert_eq!(names.0, ["one", "b.two", "a.c.two", "x.c.two", "top"]);
}
