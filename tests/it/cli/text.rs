//! The layout of the text report, on results that are made by hand.

use aadl_equiv::analysis::{Action, Comparison, Finding, Kind, Lane, Timeline, TimelineEvent};
use aadl_equiv::design::Time;
use aadl_equiv::report::Report;
use aadl_equiv::report::text::{Look, Page};
use aadl_equiv::source::Sources;

use super::{PLANT, folder, plant, run};

fn finding(cause: String, counterexample: Option<Timeline>) -> Finding {
    Finding {
        kind: Kind::Reorder,
        tasks: vec!["a".into(), "b".into()],
        message: "b can start before a ends.".into(),
        given: Vec::new(),
        lost: Vec::new(),
        counterexample,
        in_base: None,
        remedies: Vec::new(),
        cause,
        modes: Vec::new(),
    }
}

fn render(findings: Vec<Finding>, look: Look) -> String {
    let comparisons = &[Comparison { findings, ..Comparison::default() }];
    let mut page = Page::new(look);
    page.comparisons(Report {
        sources: &Sources::default(),
        comparisons,
        diagnostics: &[],
        base_origin: None,
    });
    page.finish()
}

/// Each event is a lane, its core, an action and a time. The last one is decisive.
fn drawn(events: &[(&str, &str, Action, Option<u64>)]) -> String {
    let mut timeline = Timeline::default();
    for &(name, place, action, time) in events {
        let lane = timeline.lane(Lane { name: name.into(), place: place.into(), is_bus: false });
        let time = time.map(|micro| Time(micro * 1_000_000));
        timeline.events.push(TimelineEvent {
            lane,
            action,
            subject: name.into(),
            time,
            decisive: false,
        });
    }
    timeline.events.last_mut().unwrap().decisive = true;
    let text = render(vec![finding("Why".into(), Some(timeline))], Look::default());
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    let rest = text.split_once("a ends.\n\n").unwrap().1;
    rest.split_once("\n\n").unwrap().0.to_owned()
}

#[test]
fn threads_of_one_core_are_drawn_together() {
    insta::assert_snapshot!(drawn(&[
        ("gyro", "core0", Action::Starts, Some(0)),
        ("mix", "core1", Action::Released, Some(0)),
        ("gyro", "core0", Action::Ends, Some(400)),
        ("filter", "core0", Action::Starts, Some(400)),
        ("mix", "core1", Action::Starts, Some(1500)),
    ]));
}

#[test]
fn many_lanes_and_events_still_fit() {
    let names = (0..30).map(|number| format!("worker_number_{number}")).collect::<Vec<_>>();
    let events = names
        .iter()
        .flat_map(|it| [Action::Starts, Action::Ends].map(|act| (&**it, "cpu", act, None)));
    insta::assert_snapshot!(drawn(&events.collect::<Vec<_>>()));
}

#[test]
fn a_long_report_still_names_every_finding() {
    let findings =
        || (0..50).map(|number| finding(format!("Cause {}", number / 2), None)).collect();
    let usual = render(findings(), Look::default());
    assert_eq!(
        (usual.matches("reorder: a, b").count(), usual.matches("b can start").count()),
        (50, 40)
    );
    assert_eq!(
        render(findings(), Look { all: true, ..Look::default() }).matches("b can start").count(),
        50
    );
}

#[test]
fn colour_is_only_added() {
    let plant = plant();
    let report = |colour| {
        run(&plant, &format!("check --base Top.base --variant Top.loose --color {colour}")).out
    };
    let (coloured, plain) = (report("always"), report("auto"));
    assert_ne!(coloured, plain);
    let stripped = anstream::adapter::strip_str(&coloured).to_string();
    assert!(stripped.lines().map(str::trim_end).eq(plain.lines()));
}

#[test]
fn an_error_is_shown_at_its_place_whatever_the_line_ends() {
    let model = PLANT.replace("act.level;", "act.levle;");
    let lint = |model: &str| run(folder(&[("plant.aadl", model)]), "lint").out;
    assert_eq!(lint(&model.replace('\n', "\r")), lint(&model));
    assert_eq!(lint(&model.replace('\n', "\r\n")), lint(&model));
    insta::assert_snapshot!(lint(&model));
}

#[test]
fn an_instance_is_a_tree() {
    insta::assert_snapshot!(
        run(super::repository(), "instance aadl-samples --root Car.repaired").out
    );
}
