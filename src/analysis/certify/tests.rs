//! Each checker accepts what the search finds, and refuses it once it is damaged.

use super::*;
use crate::analysis::Options;
use crate::analysis::execution::*;
use crate::analysis::{Pair, Verdict};
use crate::design::{Design, Lowering, ThreadId};
use crate::project::Project;
use crate::source::SourceFile;

const MS: Picos = 1_000_000_000;

const MODEL: &str = "
package Model public
  thread Fast properties Period => 4 ms; Compute_Execution_Time => 0 ms .. 1 ms; Priority => 2; end Fast;
  thread Slow properties Period => 8 ms; Compute_Execution_Time => 0 ms .. 4 ms; Priority => 1; end Slow;
  process Top end Top;
  process implementation Top.rates subcomponents fast: thread Fast; slow: thread Slow; end Top.rates;
  process implementation Top.one_rate extends Top.rates properties Period => 8 ms applies to fast; end Top.one_rate;
end Model;";

pub fn design(model: &str, root: &str) -> Design {
    let (instance, said) = Project::new(vec![SourceFile::new("model.aadl", model)]).instance(root);
    Lowering::new(&instance.unwrap_or_else(|| panic!("{said:?}"))).design(&[]).0
}

/// Pairs the tasks by their numbers.
pub fn pair<'a>(base: &'a Design, variant: &'a Design) -> Pair<'a> {
    let same: index_vec::IndexVec<_, _> = base.tasks.indices().map(Some).collect();
    Pair { base, variant, in_variant: same.clone(), in_base: same }
}

/// Runs a check on the oracle of a design, and returns what was certified.
fn audit(root: &str, check: impl FnOnce(&mut Oracle, &Auditor)) -> Certificate {
    let (design, certifier) = (design(MODEL, root), Certifier::default());
    let (regime, horizon) =
        if root == "Top.rates" { (Regime::Punctual, 8 * MS) } else { (Regime::Untimed, 1) };
    let how = Unrolling::new(regime, horizon);
    let graph = unroll(&design, &Paces::of_design(&design), how).graph;
    let options = Options { certifier: Some(certifier.clone()), ..Options::default() };
    let mut oracle = Oracle::new(graph, &options).ok().unwrap();
    let sound = certifier.certificate();
    assert!(sound.rejected.is_empty() && sound.set_aside == 0, "{sound:?}");
    assert!(sound.confirmed.contains_key(&Claim::PriorityStep));
    let auditor = oracle.auditor.take().unwrap();
    check(&mut oracle, &auditor);
    certifier.certificate()
}

/// The jobs of `fast`, then that of `slow`.
fn jobs(oracle: &Oracle) -> Vec<Job> {
    oracle.graph.jobs.iter().copied().collect()
}

fn with_edges(oracle: &Oracle, nodes: usize, edges: &[(EventId, EventId)]) -> Dag {
    let all = oracle.graph.before.all().chain(edges.iter().copied());
    Dag::new(Adjacency::new(oracle.graph.events.len() + nodes, all), |_| 0).unwrap()
}

fn rejected(certificate: Certificate) -> Vec<(Claim, usize)> {
    certificate.rejected.into_iter().collect()
}

#[test]
fn a_bound_that_is_too_tight_is_loosened() {
    audit("Top.rates", |oracle, _| {
        let (end, certifier) = (jobs(oracle)[2].end(), Certifier::default());
        assert_eq!(oracle.bounds.latest[end], Moment::before(6 * MS));
        oracle.bounds.latest[end] = Moment::before(6 * MS - 1);
        Auditor::new(&certifier, &oracle.graph, &with_edges(oracle, 0, &[]), &mut oracle.bounds);
        assert_eq!(oracle.bounds.latest[end], Moment::before(6 * MS));
        assert_eq!(certifier.certificate().set_aside, 1);

        oracle.bounds.earliest[end] = Moment::after(1);
        Auditor::new(&certifier, &oracle.graph, &with_edges(oracle, 0, &[]), &mut oracle.bounds);
        assert_eq!(rejected(certifier.certificate()), [(Claim::TimeBound, 1)]);
    });
}

#[test]
fn an_edge_without_a_reason_is_rejected() {
    let by_time = audit("Top.rates", |oracle, auditor| {
        let second_release = oracle.graph.runs[jobs(oracle)[1].run].release;
        let order = with_edges(oracle, 0, &[(jobs(oracle)[2].end(), second_release)]);
        auditor.check_order(&oracle.graph, &order);
    });
    assert_eq!(rejected(by_time), [(Claim::TimeStep, 1)]);
    // A job that is less urgent, and one that is more urgent but not yet released.
    for (root, first, second) in [("Top.one_rate", 1, 0), ("Top.rates", 1, 2)] {
        let by_priority = audit(root, |oracle, auditor| {
            let (jobs, level) = (jobs(oracle), oracle.graph.events.next_idx());
            let edges = [(jobs[first].end(), level), (level, jobs[second].start)];
            auditor.check_order(&oracle.graph, &with_edges(oracle, 1, &edges));
        });
        assert_eq!(rejected(by_priority), [(Claim::PriorityStep, 1)]);
    }
}

#[test]
fn an_answer_without_a_path_is_rejected() {
    let certificate = audit("Top.rates", |oracle, auditor| {
        let [first, second, slow] = jobs(oracle)[..] else { panic!("three jobs") };
        let goals = [first, second].map(|fast| Goal::overtakes(slow.start, fast.end()));
        auditor.check_ruled_out(&oracle.order, goals.iter());
        auditor.check_reached(&oracle.order, &[first.end(), second.end()], &[(slow.start, 0b11)]);
    });
    assert_eq!(certificate.confirmed[&Claim::Path], 2);
    assert_eq!(rejected(certificate), [(Claim::Path, 2)]);
}

#[test]
fn an_order_that_lacks_a_priority_is_not_complete() {
    audit("Top.one_rate", |oracle, auditor| {
        assert!(oracle.is_exact);
        assert!(!auditor.is_complete(&oracle.graph, &with_edges(oracle, 0, &[])));
    });
}

#[test]
fn an_order_that_breaks_a_wait_does_not_show_progress() {
    let certificate = audit("Top.one_rate", |oracle, auditor| {
        let steps = oracle.first_sample.trace.steps.iter();
        auditor.check_progress(&oracle.graph, steps.rev().map(|step| step.event));
    });
    assert_eq!(rejected(certificate), [(Claim::NoDeadlock, 1)]);
}

#[test]
fn a_take_on_a_cycle_of_locks_must_be_a_suspect() {
    let model = "
    package Model public
      data Fork properties Concurrency_Control_Protocol => Semaphore; end Fork;
      thread Diner features left: requires data access Fork; right: requires data access Fork; end Diner;
      process Top end Top;
      process implementation Top.impl
        subcomponents a: thread Diner; b: thread Diner; x: data Fork; y: data Fork;
        connections
          ax: data access x <-> a.left; ay: data access y <-> a.right;
          bx: data access x <-> b.left; by: data access y <-> b.right;
      end Top.impl;
    end Model;";
    let design = design(model, "Top.impl");
    let how = Unrolling::new(Regime::Untimed, 1);
    let graph = unroll(&design, &Paces::of_design(&design), how).graph;
    let suspects = suspects(&design, &graph, &Options::default());
    assert!(covers_all_cycles(&design, &graph, &suspects));
    assert!(!covers_all_cycles(&design, &graph, &suspects[1..]));
}

#[test]
fn designs_that_differ_in_one_value_are_not_identical() {
    let base = design(MODEL, "Top.rates");
    let mut variant = base.clone();
    variant.threads[ThreadId::new(0)].element.path = "renamed".into();
    assert!(are_identical(&pair(&base, &variant)));
    variant.threads[ThreadId::new(1)].scheduler.non_preemptive = true;
    assert!(!are_identical(&pair(&base, &variant)));
}

#[test]
fn a_claim_that_was_never_checked_leaves_the_verdict_undecided() {
    let (certifier, mut comparison) = (Certifier::default(), Comparison::default());
    certifier.rely_on(Claim::SolverProof, 2);
    certifier.confirm(Claim::SolverProof, 1);
    certifier.report(&mut comparison);
    assert_eq!(comparison.verdict(), Verdict::Undecided);
}
