//! Which parts each category of component may have.

use super::Builder;
use crate::diagnostic::Diagnostic;
use crate::instance::ComponentId;
use crate::names::Item;
use crate::names::codes::WRONG_CATEGORY;
use crate::syntax::ast::Category::{self, *};
use crate::syntax::ast::{Direction, FeatureKind, PortKind};

impl Builder<'_, '_> {
    pub(super) fn check_member(&mut self, owner: ComponentId, item: Item<'_>) {
        let outer = self.instance.components[owner].category;
        let (span, what) = match item {
            _ if outer == Abstract => return,
            Item::Subcomponent(it) if !may_contain(outer, it.category) => {
                (it.name.span, format!("{} subcomponents", it.category))
            }
            Item::Feature(it) if !may_have(outer, it.kind) => {
                (it.name.span, "this kind of feature".to_owned())
            }
            Item::Feature(it)
                if outer == Subprogram
                    && matches!(it.kind, FeatureKind::Port(_))
                    && it.direction != Some(Direction::Out) =>
            {
                (it.name.span, "incoming ports".to_owned())
            }
            Item::Sequence(it) if !matches!(outer, Thread | Subprogram) => {
                (it.span, "calls".to_owned())
            }
            _ => return,
        };
        let message = format!("{outer} components cannot have {what}");
        self.report.illegal(Diagnostic::error(WRONG_CATEGORY, span, message));
    }
}

fn may_contain(outer: Category, inner: Category) -> bool {
    match (outer, inner) {
        (Abstract, _) | (_, Abstract) => true,
        (System, inner) => !matches!(inner, Thread | ThreadGroup),
        (Process | ThreadGroup, Thread | ThreadGroup) => true,
        (Process | ThreadGroup | Thread | SubprogramGroup, SubprogramGroup) => true,
        (Process | ThreadGroup | Thread | SubprogramGroup | Subprogram | Data, inner) => {
            matches!(inner, Data | Subprogram)
        }
        (Processor, inner) => matches!(inner, Memory | Bus | VirtualBus | VirtualProcessor),
        (VirtualProcessor, inner) => matches!(inner, VirtualBus | VirtualProcessor),
        (Memory, inner) => matches!(inner, Memory | Bus | VirtualBus),
        (Device, inner) => matches!(inner, Bus | VirtualBus | Data),
        (Bus | VirtualBus, inner) => inner == VirtualBus,
    }
}

fn may_have(owner: Category, feature: FeatureKind) -> bool {
    match feature {
        FeatureKind::Parameter => owner == Subprogram,
        FeatureKind::Port(kind) => {
            !matches!((owner, kind), (Data | SubprogramGroup, _) | (Subprogram, PortKind::Data))
        }
        FeatureKind::Access(Bus) => {
            !matches!(owner, Data | Subprogram | SubprogramGroup | Thread | ThreadGroup | Process)
        }
        _ => true,
    }
}
