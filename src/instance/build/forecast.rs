//! Refuses a hierarchy that is bound to pass a limit, before any memory is spent on it.

use rustc_hash::FxHashMap;

use super::Builder;
use super::callees::is_callable;
use crate::instance::limits::{COMPONENTS, PARTS};
use crate::names::{ClassifierId, Item, Layout, Member, MemberKind};
use crate::source::Span;
use crate::syntax::ast::FeatureKind;

/// The least that a classifier unfolds to.
#[derive(Clone, Copy, Default)]
struct Size {
    components: usize,
    features: usize,
    members: usize,
}

impl<'a> Builder<'_, 'a> {
    /// Visits each classifier once. What lies behind prototypes and access is left to the build.
    pub(super) fn forecast(&mut self, root: ClassifierId) {
        let names = self.names;
        // A classifier that is still open counts as empty, which cuts cycles.
        let mut sizes = FxHashMap::from_iter([(root, Size::default())]);
        let mut open = vec![(root, 0, Size::default())];
        while let Some((classifier, next, size)) = open.pop() {
            let layout = names.layout(classifier);
            let Some(member) = layout.members.get(next) else {
                sizes.insert(classifier, size);
                continue;
            };
            let inner = self.plain_classifier(layout, member);
            let each = inner.map_or(Some(Size::default()), |it| sizes.get(&it).copied());
            if let (Some(inner), None) = (inner, each) {
                sizes.insert(inner, Size::default());
                open.extend([(classifier, next, size), (inner, 0, Size::default())]);
                continue;
            }
            let count = self.muted(|this| this.array_sizes(member).1);
            let size = size.with(member.kind, count, each.unwrap_or_default());
            if member.name.is_some_and(|name| !self.admits(size, name.span)) {
                // Otherwise `lint` would build each of them as a root.
                return sizes.keys().for_each(|&met| _ = self.report.need(names, met));
            }
            open.push((classifier, next + 1, size));
        }
    }

    fn admits(&mut self, size: Size, span: Span) -> bool {
        self.fits(COMPONENTS, size.components, span)
            && self.fits(PARTS, size.features.max(size.members), span)
    }

    /// The classifier that a member unfolds to, if it names one that no local name hides.
    fn plain_classifier(&self, layout: &Layout<'a>, member: &Member<'a>) -> Option<ClassifierId> {
        let is_prototype = |kind| kind == MemberKind::Prototype;
        let ((reference, within), hides): (_, fn(_) -> _) = match member.item() {
            Item::Subcomponent(it) if it.element_classifiers.is_empty() => {
                (member.latest(Item::classifier)?, is_prototype)
            }
            Item::Feature(it) if matches!(it.kind, FeatureKind::Group { .. }) => {
                (member.latest(Item::classifier)?, is_prototype)
            }
            Item::Call(it) => ((&it.target, member.declarations[0].1), is_callable),
            _ => return None,
        };
        let is_hidden =
            reference.package.is_none() && layout.find(&reference.type_name, hides).is_some();
        self.names.resolve(self.names.scope(within), reference).ok().filter(|_| !is_hidden)
    }
}

impl Size {
    /// With one more member, which has `count` elements of the size `each`.
    fn with(self, kind: MemberKind, count: usize, each: Self) -> Self {
        let plus = |sum: usize, each: usize| sum.saturating_add(count.saturating_mul(each));
        let is_component = matches!(kind, MemberKind::Subcomponent | MemberKind::Call);
        Self {
            components: plus(self.components, each.components + usize::from(is_component)),
            features: plus(self.features, each.features + usize::from(kind == MemberKind::Feature)),
            members: plus(self.members + 1, each.members),
        }
    }
}
