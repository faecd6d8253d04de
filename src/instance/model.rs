//! The elements of an instance model.

use std::fmt;
use std::sync::Arc;

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::lookup::Associations;
use super::modes::InModes;
use super::wires::Wires;
use crate::ids::ids;
use crate::names::ClassifierName;
use crate::source::Span;
use crate::syntax::ast::{
    Arrow, Category, ConnectionKind, Direction, FeatureKind, FlowKind, List, Name,
};

ids!(ComponentId, FeatureId, LinkId, ConnectionId, SequenceId, FlowId, ModeId);

/// One root implementation, unfolded. It owns its data and outlives the namespace.
///
/// A parent has a smaller id than its parts. Beyond that, ids say nothing about order.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// The root, every subcomponent and every call.
    pub components: IndexVec<ComponentId, Component>,
    pub features: IndexVec<FeatureId, Feature>,
    pub links: IndexVec<LinkId, Link>,
    pub connections: IndexVec<ConnectionId, Connection>,
    pub sequences: IndexVec<SequenceId, Sequence>,
    pub flows: IndexVec<FlowId, Flow>,
    /// Without required modes, which are replaced by the modes that they follow.
    pub modes: IndexVec<ModeId, Mode>,
    /// What the classifiers say that the instance leaves out, once for each kind and name.
    pub unread: Vec<Unread>,
    pub(super) associations: Associations,
    pub(super) wires: Wires,
}

/// Anything that has a path and can carry properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Element {
    Component(ComponentId),
    Feature(FeatureId),
    Link(LinkId),
    Sequence(SequenceId),
    Flow(FlowId),
    Mode(ModeId),
}

/// The place of an array element, counting from 1. Empty outside arrays.
pub type Indices = List<u32>;

/// A component, or a call, which is an instance of the subprogram that it calls.
#[derive(Clone, Debug)]
pub struct Component {
    pub name: Name,
    pub indices: Indices,
    /// For a call, the thread, subprogram or call that makes it.
    pub parent: Option<ComponentId>,
    pub category: Category,
    /// Absent if none is named, or if it is data or memory from a library that is not there.
    pub classifier: Option<Arc<ClassifierName>>,
    /// The name in the last declaration or refinement; for the root, in its implementation.
    pub span: Span,
    /// For a call, those of its sequence.
    pub in_modes: InModes,
    /// Subcomponents, without calls.
    pub children: List<ComponentId>,
    /// Without the members of groups.
    pub features: List<FeatureId>,
    pub sequences: List<SequenceId>,
    /// The modes that it switches between by itself.
    pub modes: List<ModeId>,
    /// Present exactly in calls.
    pub call: Option<Box<Call>>,
}

/// Where a call leads.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// Absent in the call that stands for a `Compute_Entrypoint` classifier.
    pub sequence: Option<SequenceId>,
    /// The access feature that the call names, if it names one of the instance.
    pub access: Option<FeatureId>,
    /// The subprogram subcomponent or the provided access at which the way ends.
    pub provider: Option<End>,
    /// The provided access of the thread, device or processor that runs a remote call.
    pub server: Option<FeatureId>,
    /// The access connections on the way, from the provider to the caller.
    pub segments: Vec<LinkId>,
}

#[derive(Clone, Debug)]
pub struct Sequence {
    /// Empty if a v1 sequence has no name.
    pub name: Name,
    pub owner: ComponentId,
    /// In call order. Nested calls are in the `sequences` of each.
    pub calls: Vec<ComponentId>,
    pub in_modes: InModes,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: Name,
    pub indices: Indices,
    pub owner: ComponentId,
    /// The feature group that it is a member of.
    pub group: Option<FeatureId>,
    pub kind: FeatureKind,
    /// As its owner sees it, after every `inverse of`.
    pub direction: Option<Direction>,
    pub classifier: Option<Arc<ClassifierName>>,
    /// A group without a type takes the members of the group that it is connected to.
    pub members: List<FeatureId>,
    pub span: Span,
}

/// A declared connection in one component: a segment of any number of [`Connection`]s.
#[derive(Clone, Debug)]
pub struct Link {
    /// Empty if it has none.
    pub name: Name,
    pub owner: ComponentId,
    pub kind: ConnectionKind,
    /// v1 states timing here, and not in the `Timing` property.
    pub arrow: Arrow,
    pub in_modes: InModes,
    /// The whole of the last declaration or refinement.
    pub span: Span,
}

/// A connection from its ultimate source to its ultimate destination, in one direction.
///
/// Feature groups and arrays give one for each member and element, and `<->` one for each way.
/// Connections stop at the features of threads and devices. Those inside a thread are connections
/// of their own, which lead from its features or calls down to the innermost call that is wired.
/// Access runs from the provider to the user, whichever way its arrows point.
#[derive(Clone, Debug)]
pub struct Connection {
    pub kind: Carries,
    pub source: End,
    pub destination: End,
    pub segments: SmallVec<[LinkId; 4]>,
    /// The features between its ends that have a property value, or lie in a group that has one.
    pub valued_features: List<FeatureId>,
    /// Some segment joins two parts of one component. If not, it only goes up or only goes down.
    pub complete: bool,
    /// Every segment is declared with `<->`.
    pub bidirectional: bool,
}

/// What a [`Connection`] carries, judged by its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Carries {
    /// Events or data, with a port at one end at least and no parameter.
    Port,
    Parameter,
    Access(Category),
    /// Both ends are feature groups without members.
    FeatureGroup,
    /// The ends are abstract features.
    Feature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum End {
    Feature(FeatureId),
    /// An accessed data, bus or subprogram component, or data that a port reads or writes.
    Component(ComponentId),
}

/// A flow specification, a flow implementation or an end-to-end flow.
///
/// An implementation also has the properties of its specification.
#[derive(Clone, Debug)]
pub struct Flow {
    pub name: Name,
    pub owner: ComponentId,
    pub kind: FlowKind,
    /// Present exactly in flow implementations.
    pub specification: Option<FlowId>,
    pub in_modes: InModes,
    /// One for each choice of flow implementations and array elements. A specification has none.
    pub paths: Vec<FlowPath>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct FlowPath {
    pub steps: Vec<FlowStep>,
    /// The flows that it runs through. It exists in the modes in which all of them do.
    pub through: Vec<FlowId>,
    /// The connections that it follows inside its threads, which are not among the steps.
    pub inside: Vec<ConnectionId>,
}

#[derive(Clone, Debug)]
pub enum FlowStep {
    /// A thread, a device, or another component whose inside the flow does not describe.
    Component { component: ComponentId, input: Option<FeatureId>, output: Option<FeatureId> },
    /// One hop. It has several connections where the flow names a whole group or stops at a fork.
    Connections(Vec<ConnectionId>),
}

#[derive(Clone, Debug)]
pub struct Mode {
    pub name: Name,
    pub owner: ComponentId,
    /// True for exactly one mode of each owner.
    pub initial: bool,
    pub span: Span,
}

/// Something that was read and has no part in the instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unread {
    pub kind: UnreadKind,
    /// The annex or the property; empty for mode transitions.
    pub name: Name,
    /// One place where it stands.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UnreadKind {
    Annex,
    Property,
    ModeTransition,
}

impl Instance {
    pub const ROOT: ComponentId = ComponentId::from_raw_unchecked(0);

    /// The dotted path without the root, such as `app.worker[2].sense`.
    pub fn path(&self, element: impl Into<Element>) -> String {
        let mut steps: SmallVec<[Element; 8]> =
            std::iter::successors(Some(element.into()), |&at| self.parent(at)).collect();
        steps.pop();
        let mut path = String::new();
        for &step in steps.iter().rev() {
            if !path.is_empty() {
                path.push('.');
            }
            path.push_str(self.name(step).as_str());
            for index in self.indices(step) {
                fmt::Write::write_fmt(&mut path, format_args!("[{index}]"))
                    .expect("a string takes any text");
            }
        }
        path
    }

    pub fn name(&self, element: impl Into<Element>) -> &Name {
        match element.into() {
            Element::Component(id) => &self.components[id].name,
            Element::Feature(id) => &self.features[id].name,
            Element::Link(id) => &self.links[id].name,
            Element::Sequence(id) => &self.sequences[id].name,
            Element::Flow(id) => &self.flows[id].name,
            Element::Mode(id) => &self.modes[id].name,
        }
    }

    pub fn indices(&self, element: impl Into<Element>) -> &[u32] {
        match element.into() {
            Element::Component(id) => &self.components[id].indices,
            Element::Feature(id) => &self.features[id].indices,
            _ => &[],
        }
    }

    pub fn span(&self, element: impl Into<Element>) -> Span {
        match element.into() {
            Element::Component(id) => self.components[id].span,
            Element::Feature(id) => self.features[id].span,
            Element::Link(id) => self.links[id].span,
            Element::Sequence(id) => self.sequences[id].span,
            Element::Flow(id) => self.flows[id].span,
            Element::Mode(id) => self.modes[id].span,
        }
    }

    /// The component that an element is, or else belongs to.
    pub fn component_of(&self, element: impl Into<Element>) -> ComponentId {
        match element.into() {
            Element::Component(id) => id,
            Element::Feature(id) => self.features[id].owner,
            Element::Link(id) => self.links[id].owner,
            Element::Sequence(id) => self.sequences[id].owner,
            Element::Flow(id) => self.flows[id].owner,
            Element::Mode(id) => self.modes[id].owner,
        }
    }

    /// The enclosing feature group or component.
    pub fn parent(&self, element: impl Into<Element>) -> Option<Element> {
        match element.into() {
            Element::Component(id) => self.components[id].parent.map(Element::Component),
            Element::Feature(id) if let Some(group) = self.features[id].group => Some(group.into()),
            other => Some(self.component_of(other).into()),
        }
    }

    /// A component, then its parent, and so on up to the root.
    pub fn ancestors(&self, component: ComponentId) -> impl Iterator<Item = ComponentId> {
        std::iter::successors(Some(component), |&at| self.components[at].parent)
    }

    /// Whether a feature is the `Error` port that a thread has without declaring it.
    pub fn is_error_port(&self, feature: FeatureId) -> bool {
        let Feature { name, owner, span, .. } = &self.features[feature];
        *span == self.components[*owner].span && name.is("Error")
    }

    /// A feature, then the groups that it lies in, from the inside out.
    pub fn with_groups(&self, feature: FeatureId) -> impl Iterator<Item = FeatureId> {
        std::iter::successors(Some(feature), |&at| self.features[at].group)
    }

    /// Whether `inner` is `outer` or lies in it.
    pub fn is_within(&self, inner: impl Into<Element>, outer: impl Into<Element>) -> bool {
        let outer = outer.into();
        std::iter::successors(Some(inner.into()), |&at| self.parent(at)).any(|at| at == outer)
    }
}

macro_rules! elements {
    ($($variant:ident($id:ty)),*) => {
        $(impl From<$id> for Element {
            fn from(id: $id) -> Self {
                Self::$variant(id)
            }
        })*
    };
}
elements!(
    Component(ComponentId),
    Feature(FeatureId),
    Link(LinkId),
    Sequence(SequenceId),
    Flow(FlowId),
    Mode(ModeId)
);

impl From<End> for Element {
    fn from(end: End) -> Self {
        match end {
            End::Feature(id) => id.into(),
            End::Component(id) => id.into(),
        }
    }
}
