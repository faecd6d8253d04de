//! Shapes that are written out, for the corners that random designs do not reach.

use super::super::*;
use crate::analysis::execution::Regime;

#[test]
fn a_delay_that_ends_after_the_last_point_need_not_be_over_by_then() {
    let can_send = |delay| {
        let send = Node { gaps: vec![Gap::AtMost(NodeId::new(1), delay)], ..node(0, 0..1) };
        admits(&shape(1, [send, node(0, POINTS..POINTS + 1)]), &[0])
    };
    assert_eq!([2, 3].map(can_send), [[false; 2], [true; 2]]);
}

#[test]
fn the_cut_may_hold_what_happens_after_the_last_point() {
    assert_eq!(admits(&shape(1, [node(0, POINTS..POINTS + 1)]), &[0]), [true; 2]);
}

#[test]
fn a_phase_has_a_tick_for_each_event_that_can_fall_into_it() {
    let shape = shape(1, [node(0, 0..2), node(0, 1..2)]);
    let ticks = Ticks::new(&shape.clocks[0], &shape.nodes.iter().collect_vec(), Precision::Exact);
    assert_eq!([0, 1, 2].map(|phase| ticks.of(phase)), [0..1, 1..3, 3..4]);
}

#[test]
fn nothing_has_happened_before_the_first_tick() {
    let shape = shape(1, [node(0, 0..1)]);
    let encoding = Encoding::new(&shape, Precision::Coarse).unwrap();
    assert_eq!(encoding.has(NodeId::new(0), State::Before(0)), encoding.formula.constant(false));
}

#[test]
fn forbidding_a_cycle_between_clocks_rules_out_that_order_and_no_other() {
    // Each clock has an arrival and a send, which the arrival on the other clock follows.
    let arrival = |clock, send| Node { follows: nodes(&[send]), ..node(clock, 0..POINTS) };
    let shape = shape(2, [arrival(0, 3), node(0, 0..POINTS), arrival(1, 1), node(1, 0..POINTS)]);
    let mut encoding = Encoding::new(&shape, Precision::Coarse).unwrap();
    assert!(encoding.forbid_cycles(&course(&[0, 1, 0, 1])));
    for ticks in (0..4).map(|_| 0..POINTS).multi_cartesian_product() {
        let is_cycle = ticks[0] < ticks[1] && ticks[2] < ticks[3];
        assert_eq!(admits_ticks(&mut encoding, &ticks), !is_cycle, "{ticks:?}");
    }
}

#[test]
fn a_message_that_arrives_behind_a_boundary_was_not_sent_in_time_for_it() {
    let gap = Gap::Before { phase: 0, arrival: NodeId::new(1), boundary: NodeId::new(2) };
    let send = Node { gaps: vec![gap], ..node(0, 0..POINTS) };
    let arrival = Node { follows: nodes(&[0, 2]), ..node(1, 0..POINTS) };
    let shape = shape(2, [send, arrival, Node::default()]);
    let mut encoding = Encoding::new(&shape, Precision::Coarse).unwrap();
    assert_eq!([1, 0].map(|sent| encoding.forbid_cycles(&course(&[sent, 0, 0]))), [false, true]);
    assert_eq!([1, 0].map(|sent| admits_ticks(&mut encoding, &[sent])), [true, false]);
}

/// Each clock has this many points, one picosecond apart, and no instant.
const POINTS: usize = 3;

fn shape(clocks: usize, nodes: impl IntoIterator<Item = Node>) -> Shape {
    let phase = |time: usize| Phase { moment: Moment::before(time as Picos), is_instant: false };
    let timeline = |_| Timeline { phases: (0..POINTS).map(phase).collect(), step: 1 };
    let (nodes, clocks) = (nodes.into_iter().collect(), (0..clocks).map(timeline).collect());
    Shape { regime: Regime::Late, nodes, clocks, ..Shape::default() }
}

fn node(clock: usize, phases: Range<usize>) -> Node {
    Node { clock: Some(ClockId::new(clock)), phases, ..Node::default() }
}

fn nodes(numbers: &[usize]) -> Nodes {
    numbers.iter().copied().map(NodeId::new).collect()
}

fn course(ticks: &[usize]) -> Course {
    let places = ticks.iter().map(|&tick| Place { tick, moment: None, is_in_cut: false });
    Course { places: places.collect(), runs: Vec::new() }
}

/// Whether the nodes can be done, at each precision.
fn admits(shape: &Shape, done: &[usize]) -> [bool; 2] {
    let question = Question { done: nodes(done), pending: Nodes::new() };
    [Precision::Coarse, Precision::Exact].map(|precision| {
        let mut encoding = Encoding::new(shape, precision).unwrap();
        matches!(encoding.solve(&question, &Options::default()), Answer::Model(_))
    })
}

/// Whether the first nodes can happen at these ticks.
fn admits_ticks(encoding: &mut Encoding, ticks: &[usize]) -> bool {
    let at = |(node, &tick): (usize, &usize)| {
        let has = |state| encoding.has(NodeId::new(node), state);
        [!has(State::Before(tick)), has(State::After(tick))]
    };
    let assumed = ticks.iter().enumerate().flat_map(at).collect_vec();
    matches!(encoding.formula.solve(&assumed, &Options::default()), Answer::Model(_))
}
