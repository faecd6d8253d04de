//! The probability of loss, against a sum over every set of failures.

use aadl_equiv::analysis::Kind;
use fastrand::Rng;
use itertools::Itertools;

use super::net::{APERIODIC, IN_ORDER, Link, Net, periodic};
use super::{compare, found};
use crate::reference::seeds;

fn fails(probability: f64) -> String {
    format!("Chaotic::LossProbability => {probability:.20};")
}

/// Whether each thread runs, when the processors and then the buses of the set bits fail.
fn runs(net: &Net, failed: u32) -> Vec<bool> {
    let mut runs = Vec::new();
    for (at, (processor, properties)) in net.threads.iter().enumerate() {
        let works = |part: usize| failed >> part & 1 == 0;
        let arrives = |link: &Link| {
            runs[link.from] && link.route.iter().all(|bus| works(net.processors.len() + bus))
        };
        let (blocking, plain): (Vec<_>, Vec<_>) = net
            .links
            .iter()
            .filter(|link| link.to == at)
            .partition(|link| link.properties == IN_ORDER);
        let is_dispatched =
            properties != APERIODIC || !blocking.is_empty() || plain.into_iter().any(arrives);
        runs.push(works(*processor) && is_dispatched && blocking.into_iter().all(arrives));
    }
    runs
}

#[test]
fn the_probability_is_the_sum_over_all_failures() {
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let chances = (0..7).map(|_| [0.0, 0.3, 0.01, 1e-6, 1e-12][rng.usize(..5)]).collect_vec();
        let mut net = Net {
            processors: chances[..4].iter().copied().map(fails).collect(),
            buses: chances[4..].iter().copied().map(fails).collect(),
            ..Net::default()
        };
        for to in 0..rng.usize(3..=6) {
            let inputs = if to < 2 { 0 } else { rng.usize(1..=3) };
            let dispatch =
                if inputs > 0 && rng.u8(..4) > 0 { APERIODIC.to_owned() } else { periodic(10, 0) };
            net.threads.push((rng.usize(..4), dispatch));
            for port in 0..inputs {
                let properties = if rng.u8(..4) == 0 { IN_ORDER.to_owned() } else { String::new() };
                let hops = rng.usize(..=2);
                let (from, route) = (rng.usize(..to), rng.choose_multiple(0..3, hops));
                net.links.push(Link {
                    from,
                    to,
                    port,
                    queue: Some(String::new()),
                    properties,
                    route,
                });
            }
        }
        let figures = compare(&net.aadl("Base"), &net.aadl("Variant")).figures.risks;
        assert_eq!(figures.len(), net.threads.len());
        for (thread, figure) in figures.iter().enumerate() {
            let weight = |failed: u32| -> f64 {
                chances
                    .iter()
                    .enumerate()
                    .map(|(part, p)| if failed >> part & 1 == 1 { *p } else { 1.0 - p })
                    .product()
            };
            let expected: f64 =
                (0..1 << 7).filter(|&failed| !runs(&net, failed)[thread]).map(weight).sum();
            let risk = figure.variant.unwrap();
            let is_close = (risk.probability - expected).abs() <= expected * 1e-12;
            assert!(
                risk.is_exact && is_close,
                "seed {seed}, thread {thread}: {risk:?} for {expected}"
            );
        }
    }
}

#[test]
fn a_second_trigger_helps_only_on_a_bus_of_its_own() {
    let design = |routes: &[usize]| {
        let link = |(port, &bus)| Link {
            to: 1,
            port,
            queue: Some(String::new()),
            route: vec![bus],
            ..Link::default()
        };
        let reader = format!("{APERIODIC} Chaotic::MaxLossProbability => 1.0e-12;");
        let net = Net::on_one_processor(
            [periodic(10, 0), reader],
            routes.iter().enumerate().map(link).collect(),
        );
        Net { buses: vec![fails(1e-6); 2], ..net }
    };
    let comparison = compare(&design(&[0, 1]).aadl("Base"), &design(&[0, 0]).aadl("Variant"));
    assert_eq!(found(&comparison, Kind::LossProbability), ["app.t1"]);
    let seconds = comparison.figures.risks[1].variant.unwrap().seconds_to_loss().unwrap();
    assert!((seconds - 10_000.0).abs() < 1e-6, "{seconds}");
}
