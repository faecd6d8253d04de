//! The property sets and packages that are built into the program.

use crate::source::{SourceFile, Sources};
use crate::syntax::{ast, parse};

/// The text of the `Chaotic` property set, for other tools to load.
pub const CHAOTIC: &str = include_str!("../../property-sets/Chaotic.aadl");

/// The built-in property sets and packages. One serves any number of namespaces.
#[derive(Debug)]
pub struct Library {
    /// The predeclared sets, `Chaotic`, and parts of other libraries.
    pub(crate) files: [ast::File; 3],
}

const FILES: [(&str, &str); 3] = [
    ("<built-in>/Predeclared.aadl", include_str!("../../property-sets/Predeclared.aadl")),
    ("<built-in>/Chaotic.aadl", CHAOTIC),
    ("<built-in>/Libraries.aadl", include_str!("../../property-sets/Libraries.aadl")),
];

impl Library {
    /// Parses the built-in files, and adds them to `sources` so that their spans can be shown.
    pub fn load(sources: &mut Sources) -> Self {
        let files = FILES.map(|(path, text)| {
            let (file, diagnostics) = parse(sources.add(SourceFile::new(path, text)), text);
            debug_assert_eq!(diagnostics, []);
            file
        });
        Self { files }
    }
}
