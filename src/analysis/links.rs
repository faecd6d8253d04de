//! Relates the streams of the two designs: which are twins, and which the variant has dropped.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Pair;
use super::behaviour::AgeQuestion;
use super::gateways::{self, Link, Partners};
use crate::design::{Design, StreamKind, TaskId, ThreadId};

pub struct Links<'a> {
    pair: &'a Pair<'a>,
    pub base: Vec<Link>,
    pub variant: Vec<Link>,
    /// For each link of the variant, positions in `base`.
    twins: Vec<Places>,
    /// False if there were too many paths through unmatched tasks.
    pub complete: bool,
}

type Places = SmallVec<[usize; 1]>;
type Joins = FxHashSet<(ThreadId, ThreadId)>;

/// Ways to name a link by the tasks and threads of the base, from the closest to the loosest.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// Without it, two unequal streams into one port would set a design apart from itself.
    Same(TaskId, &'a str, TaskId, &'a str),
    Port(ThreadId, ThreadId, &'a str),
    Threads(ThreadId, ThreadId),
    Parameter(TaskId, TaskId),
    /// The request to a remote call, or its reply.
    Call(StreamKind, TaskId),
}

impl<'a> Links<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        let (mut base, all_of_base) = gateways::links(pair.base, &pair.in_variant);
        let (mut variant, all_of_variant) = gateways::links(pair.variant, &pair.in_base);
        if base.iter().chain(&variant).any(Link::has_gateway) {
            let joined = (joins(pair.base, &base), joins(pair.variant, &variant));
            keep_gateways(&mut base, pair.base, &pair.in_variant, pair.variant, &joined.1);
            keep_gateways(&mut variant, pair.variant, &pair.in_base, pair.base, &joined.0);
        }
        let mut alike = FxHashMap::<Likeness<'_>, Places>::default();
        for (place, link) in base.iter().enumerate() {
            for name in likenesses(link, pair.base, (link.producer, link.consumer), pair.base) {
                // A port stream from a thread to itself is no parameter connection.
                if link.kind != StreamKind::Port || !matches!(name, Likeness::Parameter(..)) {
                    alike.entry(name).or_default().push(place);
                }
            }
        }
        let twins = variant.iter().map(|link| {
            let names = likenesses(link, pair.variant, ends(link, &pair.in_base), pair.base);
            names.iter().find_map(|name| alike.get(name)).cloned().unwrap_or_default()
        });
        Self {
            pair,
            twins: twins.collect(),
            base,
            variant,
            complete: all_of_base && all_of_variant,
        }
    }

    /// The producer and consumer of a link of the variant, as tasks of the base.
    pub fn base_ends(&self, link: &Link) -> (TaskId, TaskId) {
        ends(link, &self.pair.in_base)
    }

    pub fn twins(&self, place: usize) -> impl Iterator<Item = &Link> + Clone {
        self.twins[place].iter().map(|&twin| &self.base[twin])
    }

    /// The questions, and for each the position of its link in `variant`.
    pub fn age_questions(&self) -> (Vec<AgeQuestion>, Vec<usize>) {
        let links = self.variant.iter().enumerate();
        let asked =
            links.filter(|(_, link)| link.carries_values() && link.producer != link.consumer);
        let question = |(place, link): (usize, &Link)| {
            let (producer, consumer) = self.base_ends(link);
            let twins = self.twins(place).map(|twin| twin.path.clone()).dedup().collect();
            (AgeQuestion { producer, consumer, variant: link.path.clone(), twins }, place)
        };
        asked.map(question).unzip()
    }

    /// The positions of the variant's links that lose messages which the base did not.
    pub fn newly_lossy(&self) -> impl Iterator<Item = usize> {
        let was_lossy = |at: usize| match self.variant[at].carries_values() {
            true => !self.twins[at].is_empty() && self.twins(at).all(|twin| twin.lossy),
            // The requests of nested calls follow one another, and back nothing up.
            false => self.twins(at).any(|twin| twin.lossy),
        };
        (0..self.variant.len()).filter(move |&at| self.variant[at].lossy && !was_lossy(at))
    }

    /// The links of the base that the variant lacks.
    pub fn disconnected(&self) -> Vec<&Link> {
        let Pair { base, variant, in_variant, .. } = self.pair;
        let joined = joins(variant, &self.variant);
        let ports: FxHashSet<_> = hops(variant, &self.variant).collect();
        let home = |task: TaskId| Some(variant.thread_of(in_variant[task]?));
        let homes = |task: TaskId, wired: bool| -> Vec<ThreadId> {
            if wired {
                return home(task).into_iter().collect();
            }
            let bodies = base.threads[base.thread_of(task)].bodies.iter();
            bodies
                .flat_map(|&body| base.bodies[body].task_ids())
                .filter_map(home)
                .unique()
                .collect()
        };
        let meet = |(from, to): (ThreadId, ThreadId)| from == to || joined.contains(&(from, to));
        let mut stand_ins_meet = FxHashMap::default();
        let mut is_dropped = |link: &Link| {
            let (source, destination) = (&link.first(base).source, &link.last(base).destination);
            let (producer, consumer) = ends(link, in_variant);
            let (from, to) = (variant.thread_of(producer), variant.thread_of(consumer));
            let wired =
                [source, destination].map(|port| port.wired || link.kind != StreamKind::Port);
            let connected = meet((from, to))
                || *stand_ins_meet.entry((link.producer, link.consumer, wired)).or_insert_with(
                    || {
                        let senders = homes(link.producer, wired[0]).into_iter();
                        senders.cartesian_product(homes(link.consumer, wired[1])).any(meet)
                    },
                );
            let (sender, receiver) = link.threads(base);
            let keeps_type = |old: ThreadId, new: ThreadId| {
                base.threads[old].classifier == variant.threads[new].classifier
            };
            !connected
                || sender != receiver
                    && from != to
                    && keeps_type(sender, from)
                    && keeps_type(receiver, to)
                    && !ports.contains(&(from, &*source.name, to, &*destination.name))
        };
        self.base.iter().filter(|link| link.carries_values() && is_dropped(link)).collect()
    }
}

fn ends(link: &Link, partners: &Partners) -> (TaskId, TaskId) {
    let partner = |task: TaskId| partners[task].expect("links join matched tasks");
    (partner(link.producer), partner(link.consumer))
}

/// The threads and ports at the ends of every port stream and of every path through gateways.
fn hops<'d>(
    design: &'d Design,
    links: &[Link],
) -> impl Iterator<Item = (ThreadId, &'d str, ThreadId, &'d str)> {
    let straight = design.streams.iter().filter(|s| s.kind == StreamKind::Port).map(|s| (s, s));
    let relayed = links.iter().filter(|link| link.has_gateway() && link.kind == StreamKind::Port);
    straight.chain(relayed.map(|link| (link.first(design), link.last(design)))).map(|(from, to)| {
        let (sender, receiver) =
            (design.thread_of(from.producer), design.thread_of(to.consumers[0]));
        (sender, &*from.source.name, receiver, &*to.destination.name)
    })
}

fn joins(design: &Design, links: &[Link]) -> Joins {
    hops(design, links).map(|(sender, _, receiver, _)| (sender, receiver)).collect()
}

/// A path counts as a stream only if the other design joins its ends or has them in one thread.
/// Paths between the same two ports back each other up.
fn keep_gateways(
    links: &mut Vec<Link>,
    own: &Design,
    partners: &Partners,
    other: &Design,
    joined: &Joins,
) {
    links.retain(|link| {
        let (producer, consumer) = ends(link, partners);
        let threads = (other.thread_of(producer), other.thread_of(consumer));
        !link.has_gateway() || threads.0 == threads.1 || joined.contains(&threads)
    });
    let ports = |link: &Link| {
        let names = (&link.first(own).source.name, &link.last(own).destination.name);
        (link.kind, link.producer, link.consumer, names)
    };
    let reliable: FxHashSet<_> = links.iter().filter(|link| !link.lossy).map(ports).collect();
    for link in links {
        link.lossy &= !reliable.contains(&ports(link));
    }
}

fn likenesses<'d>(
    link: &Link,
    design: &'d Design,
    (producer, consumer): (TaskId, TaskId),
    base: &Design,
) -> SmallVec<[Likeness<'d>; 3]> {
    let (source, destination) =
        (&link.first(design).source.name, &link.last(design).destination.name);
    let (sender, receiver) = (base.thread_of(producer), base.thread_of(consumer));
    let mut names = SmallVec::new();
    match link.kind {
        StreamKind::Request => names.push(Likeness::Call(link.kind, consumer)),
        StreamKind::Reply => names.push(Likeness::Call(link.kind, producer)),
        _ if sender == receiver => {
            if link.kind == StreamKind::Port {
                names.push(Likeness::Same(producer, source, consumer, destination));
            }
            names.push(Likeness::Parameter(producer, consumer));
        }
        _ => names.extend([
            Likeness::Same(producer, source, consumer, destination),
            Likeness::Port(sender, receiver, destination),
            Likeness::Threads(sender, receiver),
        ]),
    }
    names
}
