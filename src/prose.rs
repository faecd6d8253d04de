//! Lists within sentences.

use itertools::Itertools;

/// How many names [`listed`] shows.
const MAX_LISTED: usize = 5;

/// Such as "a, b and c", or "a, b and 7 more".
pub fn enumerate(names: impl Iterator<Item = String>, most: usize) -> String {
    let mut names = names.fuse();
    let mut shown = names.by_ref().take(most).collect_vec();
    shown.extend(Some(names.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// The first few different names, each between backticks.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    enumerate(names.unique().map(|name| format!("`{name}`")), MAX_LISTED)
}

/// Names that are to be copied, each on an indented line of its own.
pub fn column(names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = names.len().checked_sub(most).filter(|&more| more > 0);
    let lines = names.take(most).chain(more.map(|more| format!("and {more} more")));
    lines.map(|line| format!("\n  {line}")).collect()
}

#[test]
fn long_lists_end_with_a_count() {
    let names = || ["a", "b", "c"].map(String::from).into_iter();
    assert_eq!([3, 2].map(|most| enumerate(names(), most)), ["a, b and c", "a, b and 1 more"]);
    assert_eq!(listed(["a", "a"].into_iter()), "`a`");
    assert_eq!(column(names(), 1), "\n  a\n  and 2 more");
}
