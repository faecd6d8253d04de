//! What the order within a cluster adds to the order that frames give between clusters.

use index_vec::{IndexVec, index_vec};

use super::Reach;
use super::side::Side;
use super::sides::Sides;
use crate::analysis::execution::{EventId, EventKind, JobId, Picos};

/// For each node of the known order, the frames of other clusters that surely lie on either side.
struct Margins {
    /// It comes before the frames that start from this time on.
    over_by: IndexVec<EventId, Picos>,
    /// It comes after the frames that are over by this time.
    begun_from: IndexVec<EventId, Picos>,
}

/// Whether no job that owes any order can have lost one with a job of another cluster.
pub fn are_kept(sides: &Sides, members: &[JobId]) -> bool {
    let [old, new] = [&sides.base, &sides.variant].map(Margins::of);
    members.iter().filter(|&&it| sides.is_finished(it)).all(|&member| {
        let was = sides.base.graph().jobs[member];
        let is = sides.variant.graph().jobs[sides.partner(member)];
        (new.over_by[is.end()] <= old.over_by[was.end()]
            && new.begun_from[is.start] >= old.begun_from[was.start])
            || matches!(sides.inquiry.waivers.reach(was.task), Reach::AllBut(it) if it.is_empty())
    })
}

impl Margins {
    fn of(side: &Side) -> Self {
        let (graph, order) = (side.graph(), &side.oracle.order);
        let kind = |node: EventId| graph.events.get(node).map(|event| event.kind);
        let frame = |job: JobId| graph.runs[graph.jobs[job].run].frame;
        let mut over_by = index_vec![Picos::MAX; order.order.len()];
        for &node in order.order.iter().rev() {
            let own = match kind(node) {
                Some(EventKind::End(job)) => frame(job).settled,
                _ => Picos::MAX,
            };
            let later = order.successors.of(node).iter().map(|&next| over_by[next]);
            over_by[node] = later.fold(own, Picos::min);
        }
        let mut begun_from = index_vec![0; order.order.len()];
        for &node in &order.order {
            let own = match kind(node) {
                Some(EventKind::Start(job)) => frame(job).start,
                _ => 0,
            };
            let earlier = side.oracle.causes.of(node).iter().map(|&cause| begun_from[cause]);
            begun_from[node] = earlier.fold(own, Picos::max);
        }
        Self { over_by, begun_from }
    }
}
