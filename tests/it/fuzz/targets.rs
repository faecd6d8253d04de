//! What must hold for any bytes at all. `.fuzz/` gives each function to libFuzzer.

use std::sync::{Arc, LazyLock};

use aadl_equiv::design::Lowering;
use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::instance::{instantiate, lint};
use aadl_equiv::names::{Library, Namespace};
use aadl_equiv::source::{SourceFile, Sources};
use aadl_equiv::syntax::{parse, skim, tokens};

/// Tokens follow one another, leave out only blanks, and do not depend on letter case.
pub fn lexer(bytes: &[u8]) {
    let text = SourceFile::decode("", bytes).text;
    let is_blank = |gap: &str| gap.chars().all(|it| " \t\r\n\x0B\x0C\x1A\u{FEFF}".contains(it));
    let mut at = 0;
    for token in tokens(&text) {
        assert!(token.start < token.end && is_blank(&text[at..token.start as usize]), "{token:?}");
        at = token.end as usize;
    }
    assert!(is_blank(&text[at..]));
    assert!(tokens(&text).eq(tokens(&text.to_ascii_uppercase())));
}

/// Each diagnostic has a place in the text, and they come in its order.
pub fn parser(bytes: &[u8]) {
    let mut sources = Sources::default();
    let id = sources.add(SourceFile::decode("", bytes));
    let (_, diagnostics) = parse(id, &sources.file(id).text);
    assert_eq!(skim(id, &sources.file(id).text).1, diagnostics);
    assert!(diagnostics.is_sorted_by_key(|it| it.span.expect("a place").start));
    check_places(&sources, &diagnostics);
}

/// Whatever the parser kept can be linted, as in an editor, and each sound root has a design.
pub fn instance(bytes: &[u8]) {
    static BUILT_IN: LazyLock<(Library, Sources)> = LazyLock::new(|| {
        let mut sources = Sources::default();
        (Library::load(&mut sources), sources)
    });
    let mut sources = BUILT_IN.1.clone();
    let id = sources.add(SourceFile::decode("", bytes));
    let trees = [Arc::new(parse(id, &sources.file(id).text).0)];
    let names = Namespace::new(&BUILT_IN.0, &trees);
    check_places(&sources, &lint(&names).diagnostics);
    check_places(&sources, &names.declared_pairs().1);
    for root in names.likely_roots().into_iter().take(3) {
        let built = instantiate(&names, root);
        check_places(&sources, &built.diagnostics);
        if built.diagnostics.iter().any(Diagnostic::is_error) {
            continue;
        }
        let lowering = Lowering::new(&built.instance);
        let last_modes: Vec<_> = lowering.modal.iter().map(|it| it.modes.len() - 1).collect();
        let (design, diagnostics) = lowering.design(&last_modes);
        check_places(&sources, &diagnostics);
        if let Some(Ok(all)) = lowering.modal.first().map(|_| lowering.all_tasks()) {
            for task in &design.tasks {
                let path = &task.element.path;
                assert!(all.tasks.iter().any(|it| it.element.path == *path), "{path} is unknown");
            }
        }
    }
}

fn check_places(sources: &Sources, diagnostics: &[Diagnostic]) {
    for it in diagnostics {
        for span in it.span.into_iter().chain(it.related.iter().map(|label| label.span)) {
            assert!(sources.file(span.file).text.get(span.range()).is_some(), "{it:?}");
        }
    }
}
