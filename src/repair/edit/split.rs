//! Hides annotations from a base that extends or contains the variant's root.
//!
//! The root takes a new name, which the base then uses. An extension of it gets the old name and
//! the annotations.

use itertools::Itertools;

use super::{Edit, Writer};
use crate::instance::Property;
use crate::names::{ClassifierId, Namespace};
use crate::source::Span;
use crate::syntax::ast::{Category, ClassifierRef, PrototypeBinding};

/// Where some classifiers name the root: the part after the dot.
pub fn uses(
    names: &Namespace<'_>,
    root: ClassifierId,
    is_user: &dyn Fn(Span) -> bool,
) -> Vec<Span> {
    let mut uses = Vec::new();
    for user in names.classifiers().filter(|&it| is_user(names.declaration(it).span)) {
        let declaration = names.declaration(user);
        let parts = declaration.subcomponents.iter();
        let mut pending = parts
            .flat_map(|it| it.classifier.as_deref().into_iter().chain(&it.element_classifiers))
            .chain(declaration.extends.as_deref())
            .chain(declaration.prototypes.iter().filter_map(|it| it.classifier.as_deref()))
            .chain(actuals(&declaration.bindings))
            .collect_vec();
        while let Some(reference) = pending.pop() {
            pending.extend(actuals(&reference.bindings));
            let name = reference.implementation.as_ref();
            if name.map(|it| &it.name) == names.name(root).implementation.as_ref()
                && names.resolve(names.scope(user), reference).is_ok_and(|it| it == root)
            {
                uses.extend(name.map(|it| it.span));
            }
        }
    }
    uses
}

fn actuals(bindings: &[PrototypeBinding]) -> impl Iterator<Item = &ClassifierRef> {
    bindings.iter().flat_map(|it| &it.actuals).filter_map(|it| it.classifier.as_deref())
}

impl Writer<'_> {
    pub(super) fn split(&mut self, names: &Namespace<'_>, uses: &[Span], mut lines: Vec<String>) {
        let root = self.root;
        let own = root.implementation.as_ref().expect("a root is an implementation");
        let taken = names.classifiers().map(|it| names.declaration(it));
        let taken = taken.filter_map(|it| it.implementation.as_ref()).collect_vec();
        let shared = (1..)
            .map(|n| if n == 1 { format!("{own}_shared") } else { format!("{own}_shared_{n}") })
            .find(|name| !taken.iter().any(|it| it.is(name)))
            .expect("the numbers do not end");
        let at_end = self.text.tokens(root.end).map(|it| it.1);
        let at_end = at_end.filter(|&it| own.is(self.text.at(it))).last();
        let renamed = uses.iter().copied().chain([own.span]).chain(at_end);
        self.edits.extend(renamed.map(|span| Edit::replace(span, &shared)));

        // `Base` does not pass through `extends`, so it moves.
        if let Some(base) = self.own(Property::Base).next() {
            lines.insert(0, self.text.at(base.span).to_owned());
            self.edits.push(match root.properties.len() {
                1 => Edit::replace(base.span, "none;"),
                _ => self.text.delete(base.span),
            });
        }
        let (category, of_type) = (root.category.unwrap_or(Category::System), &root.type_name);
        let indent = self.text.indent(root.span).unwrap_or_default();
        let [heading, member] = self.text.indents(root.span);
        let opening = [
            String::new(),
            format!("{indent}{category} implementation {of_type}.{own} extends {of_type}.{shared}"),
            format!("{heading}properties"),
        ];
        let members = lines.iter().map(|line| format!("{member}{line}"));
        let all =
            opening.into_iter().chain(members).chain([format!("{indent}end {of_type}.{own};")]);
        self.edits.push(self.text.after(root.span, "", &all.collect_vec()));
    }
}
