//! A sentence whose names, which stand between backticks, are set as code.

use askama::Template;

#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in text.split('`') %}\
              {% if loop.index0 % 2 == 1 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}\
              {% endfor %}"
)]
pub struct Prose<'a> {
    text: &'a str,
}

impl<'a> Prose<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text }
    }
}

#[test]
fn markup_stays_text() {
    assert_eq!(Prose::new("<b> `<i>`").to_string(), "&#60;b&#62; <code>&#60;i&#62;</code>");
}
