//! What a code means.

use super::{CODE, PLAIN, Page, STRONG};
use crate::diagnostic::Code;
use crate::report::words;

impl Page {
    pub fn explanation(&mut self, code: &Code) {
        self.heading(code.name);
        self.paragraph(2, PLAIN, code.summary);
        self.heading("Example");
        code.example.lines().for_each(|line| self.line(2, &[(CODE, line)]));
        self.heading("What to do");
        self.paragraph(2, PLAIN, code.remedy);
    }

    /// Each code with the first sentence of its summary.
    pub fn code_list(&mut self, title: &str, codes: &[&Code]) {
        self.heading(title);
        let width = codes.iter().map(|code| code.name.len()).max().unwrap_or(0);
        for code in codes {
            let sentence = words::first_sentence(code.summary);
            self.item(2, (STRONG, &format!("{:width$}  ", code.name)), sentence);
        }
    }
}
