//! How large an instance may grow. Past any of these, a root is refused.

/// The most that there may be of something.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: usize,
    pub what: &'static str,
}

pub const COMPONENTS: Limit = Limit { most: 1_000_000, what: "components and calls" };
pub const PARTS: Limit =
    Limit { most: 4_000_000, what: "features, declared connections and other parts" };
pub const DEPTH: Limit = Limit { most: 1_000, what: "levels of components and calls" };
pub const PATHS: Limit = Limit { most: 100_000_000, what: "characters in the paths of components" };
pub const DIMENSIONS: Limit = Limit { most: 16, what: "dimensions of one array" };
pub const GROUP_DEPTH: Limit = Limit { most: 32, what: "levels of feature groups" };
pub const SEGMENTS: Limit = Limit { most: 4_000_000, what: "connection segments" };
pub const CONNECTIONS: Limit = Limit { most: 2_000_000, what: "connections" };
pub const STEPS: Limit = Limit { most: 10_000_000, what: "steps along connections" };
pub const FLOW_STEPS: Limit = Limit { most: 4_000_000, what: "steps along flows" };
pub const VALUES: Limit = Limit { most: 3_000_000, what: "property values" };
pub const VALUE_PARTS: Limit =
    Limit { most: 10_000_000, what: "parts and holders of property values" };
pub const VALUE_DEPTH: Limit = Limit { most: 64, what: "levels of constants, lists and records" };
