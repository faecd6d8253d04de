//! An instance model as JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Diagnostic, FORMAT_VERSION, diagnostics};
use crate::diagnostic;
use crate::instance::{Carries, Instance};
use crate::report::listing::Listing;
use crate::source::Sources;

/// What `instance` prints. After an error it holds only the diagnostics.
#[derive(Default, Serialize, JsonSchema)]
pub struct InstanceOutput<'a> {
    format_version: u32,
    root: Option<String>,
    /// Without the root. A parent comes before its parts.
    components: Vec<Component>,
    /// Subprogram calls, nested ones included.
    calls: Vec<Component>,
    /// From ultimate source to ultimate destination, without those that end at a call.
    connections: Vec<Connection>,
    /// Those that hold in the initial modes, inherited ones included.
    bindings: Vec<Binding>,
    diagnostics: Vec<Diagnostic<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Component {
    /// Dotted, and without the root.
    path: String,
    category: &'static str,
    classifier: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Connection {
    /// Such as `portConnection` or `accessConnection`.
    kind: &'static str,
    source: String,
    destination: String,
    /// False if it only goes up or only goes down the hierarchy.
    complete: bool,
    bidirectional: bool,
}

#[derive(Serialize, JsonSchema)]
struct Binding {
    /// Such as `Actual_Processor_Binding`.
    property: &'static str,
    #[serde(flatten)]
    holder: Holder,
    targets: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Holder {
    Component { component: String },
    Connection { source: String, destination: String },
}

impl<'a> InstanceOutput<'a> {
    pub fn new(
        sources: &'a Sources,
        instance: Option<&Instance>,
        said: &'a [diagnostic::Diagnostic],
    ) -> Self {
        let mut output = Self::default();
        if let Some(instance) = instance {
            output.describe(instance);
        }
        Self { format_version: FORMAT_VERSION, diagnostics: diagnostics(sources, said), ..output }
    }

    fn describe(&mut self, instance: &Instance) {
        let listing = Listing::new(instance);
        self.root =
            instance.components[Instance::ROOT].classifier.as_ref().map(|it| it.to_string());
        for (_, id) in listing.components().skip(1) {
            let component = &instance.components[id];
            let list =
                if component.call.is_some() { &mut self.calls } else { &mut self.components };
            list.push(Component {
                path: instance.path(id),
                category: component.category.as_str(),
                classifier: component.classifier.as_ref().map(|it| it.to_string()),
            });
            self.bindings.extend(listing.bindings(id).map(|(property, targets)| Binding {
                property,
                holder: Holder::Component { component: instance.path(id) },
                targets,
            }));
        }
        for connection in listing.connections() {
            let source = instance.path(connection.source);
            let destination = instance.path(connection.destination);
            self.bindings.extend(listing.route(connection).map(|(property, targets)| Binding {
                property,
                holder: Holder::Connection {
                    source: source.clone(),
                    destination: destination.clone(),
                },
                targets,
            }));
            self.connections.push(Connection {
                kind: match connection.kind {
                    Carries::Port => "portConnection",
                    Carries::Parameter => "parameterConnection",
                    Carries::Access(_) => "accessConnection",
                    Carries::FeatureGroup => "featureGroupConnection",
                    Carries::Feature => "featureConnection",
                },
                source,
                destination,
                complete: connection.complete,
                bidirectional: connection.bidirectional,
            });
        }
    }
}
