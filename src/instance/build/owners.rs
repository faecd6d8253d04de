//! The kinds of element that properties apply to and refer to.

use super::Builder;
use crate::instance::{Element, Property};
use crate::syntax::ast::{Category, ConnectionKind, FeatureKind, Owner, PortKind};

/// A set of kinds of element. The lowest bits stand for the categories of components.
pub type Kinds = u32;

const fn component(category: Category) -> Kinds {
    1 << category as u32
}

const COMPONENT: Kinds = (1 << 14) - 1;
const CALL: Kinds = 1 << 14;
const SEQUENCE: Kinds = 1 << 15;
const DATA_PORT: Kinds = 1 << 16;
const EVENT_PORT: Kinds = 1 << 17;
const EVENT_DATA_PORT: Kinds = 1 << 18;
const PARAMETER: Kinds = 1 << 19;
const DATA_ACCESS: Kinds = 1 << 20;
const BUS_ACCESS: Kinds = 1 << 21;
const SUBPROGRAM_ACCESS: Kinds = 1 << 22;
const GROUP: Kinds = 1 << 23;
const PORT_LINK: Kinds = 1 << 24;
const PARAMETER_LINK: Kinds = 1 << 25;
const ACCESS_LINK: Kinds = 1 << 26;
const GROUP_LINK: Kinds = 1 << 27;
const FLOW: Kinds = 1 << 28;
const MODE: Kinds = 1 << 29;
const PORT: Kinds = DATA_PORT | EVENT_PORT | EVENT_DATA_PORT;
const ACCESS: Kinds = DATA_ACCESS | BUS_ACCESS | SUBPROGRAM_ACCESS;
const FEATURE: Kinds = PORT | PARAMETER | ACCESS | GROUP;
const LINK: Kinds = PORT_LINK | PARAMETER_LINK | ACCESS_LINK | GROUP_LINK;
/// A call takes the properties of the subprogram that it calls.
const CALLED: Kinds = CALL | component(Category::Subprogram);
const TASK: Kinds = CALLED | component(Category::Thread) | component(Category::Device);
pub const CALL_OR_THREAD: Kinds = CALL | component(Category::Thread);

/// The kinds in an `applies to`, `reference` or `classifier` list. Words of annexes admit all.
pub fn listed(owners: &[Owner]) -> Kinds {
    let kinds = owners.iter().map(|owner| named(&owner.words.as_str().to_ascii_lowercase()));
    kinds.reduce(|all, kind| all | kind).unwrap_or(Kinds::MAX)
}

fn named(words: &str) -> Kinds {
    let suffixes = [" type", " implementation", " classifier", " subcomponent", " instance"];
    let words = suffixes.iter().find_map(|it| words.strip_suffix(it)).unwrap_or(words);
    component(
        match words.strip_suffix('s').filter(|it| it.ends_with("connection")).unwrap_or(words) {
            "bus" => Category::Bus,
            "data" => Category::Data,
            "device" => Category::Device,
            "memory" => Category::Memory,
            "process" => Category::Process,
            "processor" => Category::Processor,
            "subprogram" => Category::Subprogram,
            "subprogram group" => Category::SubprogramGroup,
            "system" => Category::System,
            "thread" => Category::Thread,
            "thread group" => Category::ThreadGroup,
            "virtual bus" => Category::VirtualBus,
            "virtual processor" => Category::VirtualProcessor,
            "abstract" => Category::Abstract,
            other => return named_part(other),
        },
    )
}

fn named_part(words: &str) -> Kinds {
    match words {
        "component" | "subcomponent" => COMPONENT,
        "subprogram call" => CALL,
        "subprogram call sequence" => SEQUENCE,
        "feature" => FEATURE,
        "port" => PORT,
        "data port" => DATA_PORT,
        "event port" => EVENT_PORT,
        "event data port" => EVENT_DATA_PORT,
        "parameter" => PARAMETER,
        "access" => ACCESS,
        "data access" => DATA_ACCESS,
        "bus access" => BUS_ACCESS,
        "subprogram access" | "subprogram group access" | "server subprogram" => SUBPROGRAM_ACCESS,
        "feature group" | "port group" => GROUP,
        "feature group connection" | "port group connection" => GROUP_LINK,
        "parameter connection" => PARAMETER_LINK,
        "mode" => MODE,
        _ if words.ends_with("port connection") => PORT_LINK,
        _ if words.ends_with("access connection") => ACCESS_LINK,
        _ if words.ends_with("connection") => LINK,
        _ if words.contains("flow") && !words.contains("error") => FLOW,
        _ => Kinds::MAX,
    }
}

/// The owners of those `Chaotic` properties for which the property set has to say `all`.
pub fn of_chaotic(property: Property) -> Option<(Kinds, &'static str)> {
    use Property::*;
    Some(match property {
        LossTolerant | ReorderTolerant => {
            (LINK | FLOW | TASK, "connection, flow, call, thread, device")
        }
        RateTolerant | Id | MaxLossProbability => (TASK, "call, thread, device"),
        MustPrecede => (CALLED | CALL_OR_THREAD, "call, thread"),
        Optional => (COMPONENT | CALL | LINK, "call, component, connection"),
        Removed | DataFlowOrderOnly | Base => (COMPONENT, "component implementation"),
        _ => return None,
    })
}

/// An abstract component may stand wherever any component may.
pub fn of_category(category: Option<Category>) -> Kinds {
    match category {
        Some(Category::Abstract) => COMPONENT,
        Some(category) => component(category),
        None => GROUP,
    }
}

impl Builder<'_, '_> {
    pub(super) fn kinds(&self, element: Element) -> Kinds {
        match element {
            Element::Component(id) if self.instance.components[id].call.is_some() => CALLED,
            Element::Component(id) => of_category(Some(self.instance.components[id].category)),
            Element::Feature(id) => match self.instance.features[id].kind {
                FeatureKind::Port(PortKind::Data) => DATA_PORT,
                FeatureKind::Port(PortKind::Event) => EVENT_PORT,
                FeatureKind::Port(PortKind::EventData) => EVENT_DATA_PORT,
                FeatureKind::Parameter => PARAMETER,
                FeatureKind::Access(Category::Data) => DATA_ACCESS,
                FeatureKind::Access(Category::Bus | Category::VirtualBus) => BUS_ACCESS,
                FeatureKind::Access(_) | FeatureKind::SubprogramProxy => SUBPROGRAM_ACCESS,
                FeatureKind::Group { .. } => GROUP,
                _ => FEATURE,
            },
            Element::Link(id) => match self.instance.links[id].kind {
                ConnectionKind::Port(_) => PORT_LINK,
                ConnectionKind::Parameter => PARAMETER_LINK,
                ConnectionKind::Access(_) => ACCESS_LINK,
                ConnectionKind::FeatureGroup => GROUP_LINK,
                ConnectionKind::Feature => LINK,
            },
            Element::Sequence(_) => SEQUENCE,
            Element::Flow(_) => FLOW,
            Element::Mode(_) => MODE,
        }
    }

    /// As other tools have it: an abstract component takes any property, and a feature also those
    /// of its classifier.
    pub(super) fn lenient_kinds(&self, element: Element) -> Kinds {
        let own = self.kinds(element);
        match element {
            _ if own == COMPONENT => Kinds::MAX,
            Element::Feature(id) => {
                own | match self.instance.features[id].kind {
                    FeatureKind::Access(category) => component(category),
                    FeatureKind::Port(PortKind::Event) | FeatureKind::Group { .. } => 0,
                    _ => component(Category::Data),
                }
            }
            _ => own,
        }
    }

    /// Such as "the thread `act`".
    pub(super) fn with_kind(&self, element: Element) -> String {
        let kind = match element {
            Element::Component(id) if self.instance.components[id].call.is_some() => "call",
            Element::Component(id) => self.instance.components[id].category.as_str(),
            Element::Feature(_) => "feature",
            Element::Link(_) => "connection",
            Element::Sequence(_) => "call sequence",
            Element::Flow(_) => "flow",
            Element::Mode(_) => "mode",
        };
        format!("the {kind} `{}`", self.instance.name(element))
    }
}
