//! Finds the queues that can overflow in the variant and not in the base.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::backlog::{self, Backlog, Fill, Port};
use super::{Figure, Inquiry, Need, Occupancy, Quantities};
use crate::analysis::behaviour::setting::{lacks_time, states_time};
use crate::analysis::execution::{Drive, Paces, reader, writer};
use crate::analysis::gateways::Link;
use crate::analysis::links::Links;
use crate::analysis::{Kind, Options};
use crate::design::{BodyId, Design, StreamId};
use crate::prose::listed;

pub struct Overflow {
    /// The position of the variant's link.
    pub link: usize,
    pub occupancy: Occupancy,
    pub fill: Option<Fill>,
    pub second_comparison: bool,
}

/// The ports of one design whose rates are known.
struct Queues<'a> {
    design: &'a Design,
    paces: &'a Paces,
    ports: Vec<Port>,
    backlogs: Vec<Backlog>,
    place: FxHashMap<StreamId, usize>,
    /// Whether it has turned out that no execution completes in time.
    is_infeasible: bool,
}

impl<'a> Queues<'a> {
    fn new(design: &'a Design, paces: &'a Paces, options: &Options) -> Self {
        let known = known_rates(design, paces);
        let is_known = |&it: &StreamId| known[writer(design, it)] && known[reader(design, it)];
        let ports = backlog::ports(design, paces, design.streams.indices().filter(is_known));
        let places = ports.iter().enumerate();
        let place = places.flat_map(|(at, port)| port.streams.iter().map(move |&it| (it, at)));
        let (place, backlogs) =
            (place.collect(), backlog::by_frames(design, paces, &ports, options));
        Self { design, paces, ports, backlogs, place, is_infeasible: false }
    }

    fn at_end_of(&self, link: &Link) -> Option<usize> {
        self.place.get(link.path.last()?).copied()
    }

    fn overflows(&self, port: usize) -> Option<bool> {
        self.backlogs[port].overflows(&self.ports[port])
    }

    fn settle(&mut self, ports: impl Iterator<Item = usize>, as_zero: bool, options: &Options) {
        let open: FxHashSet<usize> = ports.filter(|&it| self.overflows(it).is_none()).collect();
        let all = self.ports.iter().zip(&mut self.backlogs).enumerate();
        let chosen = all.filter(|(at, _)| open.contains(at)).map(|(_, it)| it).collect();
        self.is_infeasible |=
            backlog::by_executions((self.design, self.paces), chosen, as_zero, options);
    }

    fn occupancy(&self, port: usize) -> Occupancy {
        Occupancy { size: self.ports[port].queue.size, need: self.backlogs[port].need }
    }

    fn name(&self, port: usize) -> String {
        let Port { reader, streams, .. } = &self.ports[port];
        let thread = &self.design.threads[self.design.bodies[*reader].thread];
        format!("{}.{}", thread.element.path, self.design.streams[streams[0]].destination.name)
    }
}

/// A period that is taken from a partner does not count.
fn known_rates(design: &Design, paces: &Paces) -> IndexVec<BodyId, bool> {
    let mut known = index_vec![false; design.bodies.len()];
    for &body in paces.groups.iter().flatten() {
        let is_driven = matches!(paces.bodies[body].drive, Drive::Triggered | Drive::Blocked);
        known[body] = design.threads[design.bodies[body].thread].period.is_some()
            || is_driven && paces.drivers(design, body).all(|it| known[writer(design, it)]);
    }
    known
}

fn is_plain(occupancy: &Occupancy) -> bool {
    occupancy.size == 1 && occupancy.need == Need::AtMost(1)
}

/// The need of each port of one design whose rates are known.
pub fn of_design(design: &Design, paces: &Paces, options: &Options) -> Vec<(String, Occupancy)> {
    let mut queues = Queues::new(design, paces, options);
    queues.settle(0..queues.ports.len(), false, options);
    let ports = (0..queues.ports.len()).filter(|&port| !is_plain(&queues.occupancy(port)));
    ports.map(|port| (queues.name(port), queues.occupancy(port))).collect()
}

pub(super) fn compare(inquiry: &Inquiry, links: &Links, quantities: &mut Quantities) {
    let pair = inquiry.pair;
    let [base, variant] = compare_once(inquiry, links, false, quantities);
    let mut twins = FxHashMap::default();
    let mut unknown = Vec::new();
    for (place, link) in links.variant.iter().enumerate() {
        match variant.at_end_of(link) {
            Some(port) => {
                *quantities.compared.entry(Kind::Overflow).or_default() += 1;
                twins.extend(links.twins(place).find_map(|it| Some((port, base.at_end_of(it)?))));
            }
            None if link.last(pair.variant).queue.is_some() => {
                unknown.push(&*pair.variant.tasks[link.consumer].element.path)
            }
            None => {}
        }
    }
    if !unknown.is_empty() {
        let names = listed(unknown.into_iter());
        quantities.not_analysed.push(format!("The queues of {names}, whose rates are not known."));
    }
    for port in 0..variant.ports.len() {
        let (old, new) = (twins.get(&port).map(|&it| base.occupancy(it)), variant.occupancy(port));
        if !old.iter().chain([&new]).all(is_plain) {
            quantities.figures.queues.push(Figure::new(&variant.name(port), old, Some(new)));
        }
    }
    // With shorter times the variant fills no queue further, but the base may no longer do so.
    let is_excused = |(&new, &old): (&usize, &usize)| {
        variant.overflows(new) == Some(true) && base.overflows(old) == Some(true)
    };
    let has_second =
        states_time(pair.base) && [pair.base, pair.variant].into_iter().any(lacks_time);
    if has_second && twins.iter().any(is_excused) {
        compare_once(inquiry, links, true, quantities);
    }
}

fn compare_once<'a>(
    inquiry: &Inquiry<'a>,
    links: &Links,
    second: bool,
    quantities: &mut Quantities,
) -> [Queues<'a>; 2] {
    let Inquiry { pair, paces, options, .. } = *inquiry;
    let (mut base, mut variant) = rayon::join(
        || Queues::new(pair.base, &paces[0], options),
        || Queues::new(pair.variant, &paces[1], options),
    );
    let ends = links.variant.iter().enumerate().filter_map(|(place, link)| {
        let (port, twins) = (variant.at_end_of(link)?, links.twins(place));
        let twins = twins.filter_map(|twin| base.at_end_of(twin)).collect_vec();
        let is_no_larger = |&twin: &usize| {
            let (old, new) = (base.ports[twin].queue, variant.ports[port].queue);
            old.size <= new.size && old.takes_all <= new.takes_all
        };
        (!inquiry.is_same || !twins.iter().any(is_no_larger)).then_some((place, port, twins))
    });
    let mut ends = ends.collect_vec();
    variant.settle(ends.iter().map(|it| it.1), second, options);
    ends.retain(|it| variant.overflows(it.1) != Some(false));
    base.settle(ends.iter().flat_map(|it| it.2.iter().copied()), second, options);
    let mut undecided = Vec::new();
    for (link, port, twins) in ends {
        let in_base = twins.iter().map(|&twin| base.overflows(twin)).collect_vec();
        if in_base.contains(&Some(true)) {
            continue;
        }
        if in_base.contains(&None) || variant.overflows(port).is_none() {
            undecided.push(variant.name(port));
            continue;
        }
        let (occupancy, fill) = (variant.occupancy(port), variant.backlogs[port].fill.clone());
        quantities.overflows.push(Overflow { link, occupancy, fill, second_comparison: second });
    }
    let names = listed(undecided.iter().map(String::as_str));
    // The comparison of behaviour reports a design with no execution, as a finding or as undecided.
    if !undecided.is_empty() && variant.is_infeasible {
        quantities.not_analysed.push(format!(
            "The queues of {names}, since no execution of the variant meets every deadline."
        ));
    } else if !undecided.is_empty() {
        quantities.undecided.push(format!(
            "The queues of {names}: no proof and no execution was found within the limits."
        ));
    }
    [base, variant]
}
