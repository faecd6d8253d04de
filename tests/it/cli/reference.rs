//! The generated pages under `docs/` match the code. `UPDATE_DOCS=1 cargo test reference` renews them.

use std::fs;

use super::{repository, run};

#[test]
fn generated_pages_are_current() {
    let pages = [
        ("commands.md", "manual commands"),
        ("findings.md", "manual findings"),
        ("schemas/audit.json", "schema audit"),
        ("schemas/fix.json", "schema fix"),
        ("schemas/check.json", "schema check"),
        ("schemas/guarantees.json", "schema guarantees"),
        ("schemas/lint.json", "schema lint"),
        ("schemas/instance.json", "schema instance"),
    ];
    for (page, what) in pages {
        let path = repository().join("docs").join(page);
        let current = run(".", &format!("export {what}")).out;
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &current).unwrap();
        }
        let is_current = fs::read_to_string(path).unwrap().lines().eq(current.lines());
        assert!(is_current, "docs/{page} is out of date: run `UPDATE_DOCS=1 cargo test reference`");
    }
}
