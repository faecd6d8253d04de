//! An instance model as a tree.

use itertools::Itertools;

use super::{CODE, FAINT, PLAIN, Page, STRONG};
use crate::instance::{Carries, Instance};
use crate::report::listing::{Binding, Listing};

impl Page {
    pub fn instance(&mut self, instance: &Instance) {
        let listing = Listing::new(instance);
        for (depth, id) in listing.components() {
            let it = &instance.components[id];
            let indices = it.indices.iter().map(|index| format!("[{index}]")).join("");
            let name = if depth == 0 { String::new() } else { format!("{}{indices}: ", it.name) };
            let category = if it.call.is_some() { "call" } else { it.category.as_str() };
            let classifier = it.classifier.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let bound = listing.bindings(id).flat_map(|(_, targets)| targets).join(", ");
            let bound = if bound.is_empty() { bound } else { format!("  on {bound}") };
            self.line(
                2 * depth,
                &[(STRONG, &name), (PLAIN, category), (FAINT, &classifier), (CODE, &bound)],
            );
        }
        let connections = listing.connections().collect_vec();
        self.heading(&format!("Connections ({})", connections.len()));
        for it in connections {
            let kind = match it.kind {
                Carries::Port => "port     ",
                Carries::Parameter => "parameter",
                Carries::Access(_) => "access   ",
                Carries::FeatureGroup => "group    ",
                Carries::Feature => "feature  ",
            };
            let ends =
                format!(" {} -> {}", instance.path(it.source), instance.path(it.destination));
            let over = |(_, hops): Binding| format!("  over {}", hops.join(", "));
            let route = listing.route(it).map(over).unwrap_or_default();
            let note = if it.complete { "" } else { "  (incomplete)" };
            self.line(2, &[(FAINT, kind), (PLAIN, &ends), (CODE, &route), (FAINT, note)]);
        }
    }
}
