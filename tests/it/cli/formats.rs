//! JSON, SARIF and HTML.

use serde_json::{Value, json};

use super::{PLANT, folder, list, plant, run, text};

const LOOSE: &str = "check --base Top.base --variant Top.loose";

#[test]
fn a_finding_as_json_has_places_a_counterexample_and_remedies() {
    let report = run(plant(), &format!("{LOOSE} --format json")).json();
    let finding = &report["comparisons"][0]["findings"][0];
    assert_eq!(report["format_version"], 1);
    assert_eq!((&finding["kind"], &finding["tasks"]), (&json!("stale"), &json!(["sense", "act"])));
    assert!(list(&finding["lost"]).iter().any(|place| place["line"] == 12));
    assert!(list(&finding["counterexample"]["events"]).iter().any(|it| it["decisive"] == true));
    let strengthen =
        json!({"kind": "strengthen", "annotations": ["Chaotic::InOrder => true applies to feed;"]});
    assert_eq!(finding["remedies"][0], strengthen);
}

#[test]
fn an_instance_lists_components_connections_and_bindings() {
    let arguments = "instance aadl-samples --root Car.unannotated --format json";
    let instance = run(super::repository(), arguments).json();
    let has = |key: &str, item: Value| assert!(list(&instance[key]).contains(&item), "{item}");
    let (source, destination) = ("chassis.monitor.skid", "dash.panel.skid");
    has("components", json!({"path": "can", "category": "bus", "classifier": "Stability::CAN"}));
    has(
        "connections",
        json!({"kind": "portConnection", "source": source, "destination": destination,
        "complete": true, "bidirectional": false}),
    );
    has(
        "bindings",
        json!({"property": "Actual_Processor_Binding", "component": "dash.panel",
        "targets": ["cabin_ecu"]}),
    );
    has(
        "bindings",
        json!({"property": "Actual_Connection_Binding", "source": source,
        "destination": destination, "targets": ["can"]}),
    );
}

#[test]
fn sarif_fingerprints_survive_moved_lines_and_letter_case() {
    let results = |model: &str| {
        let log =
            run(folder(&[("my plant.aadl", model)]), &format!("{LOOSE} --format sarif")).json();
        assert_eq!(log["version"], "2.1.0");
        for result in list(&log["runs"][0]["results"]) {
            let rule = &log["runs"][0]["tool"]["driver"]["rules"]
                [result["ruleIndex"].as_u64().unwrap() as usize];
            assert_eq!(rule["id"], result["ruleId"]);
            let place = &result["locations"][0]["physicalLocation"];
            assert_eq!(place["artifactLocation"]["uri"], "my%20plant.aadl");
            let base = text(&place["artifactLocation"]["uriBaseId"]);
            assert!(log["runs"][0]["originalUriBaseIds"][base].is_object());
            assert!(!list(&result["relatedLocations"]).is_empty());
        }
        let results = list(&log["runs"][0]["results"]).iter();
        results
            .map(|it| text(&it["partialFingerprints"]["brokenGuarantee/v1"]).to_owned())
            .collect::<Vec<_>>()
    };
    let expected = ["stale sense act", "loss sense", "reorder sense act"]
        .map(|it| format!("plant::top.base plant::top.loose {it}"));
    assert_eq!(results(PLANT), expected);
    assert_eq!(results(&format!("\n\n{}", PLANT.to_uppercase())), expected);
}

#[test]
fn sarif_of_bad_input_claims_no_results() {
    let run = run(plant(), "check --format sarif");
    let first = &run.json()["runs"][0];
    assert_eq!((run.status, first.get("results")), (2, None));
    assert_eq!(first["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn sarif_of_an_undecided_check_is_no_clean_run() {
    let run = run(
        super::repository(),
        "check aadl-samples --variant Drone.offset --timeout 0 --format sarif",
    );
    let invocation = &run.json()["runs"][0]["invocations"][0];
    assert_eq!((run.status, &invocation["executionSuccessful"]), (3, &json!(false)));
    assert_eq!(invocation["toolExecutionNotifications"][0]["descriptor"]["id"], "undecided");
}

#[test]
fn html_stands_alone_and_draws_both_designs() {
    let page = run(plant(), &format!("{LOOSE} --format html")).out;
    assert_eq!(page.matches(r#"<g class="task broken" data-task="sense""#).count(), 2);
    assert_eq!(page.matches(r#"<path class="stream blocking broken""#).count(), 1);
    assert_eq!(page.matches(r#"<table class="sequence">"#).count(), 2 * 3);
    assert!(page.contains("data-step") && page.contains("<mark>"));
    assert!(!page.contains("http:") && !page.contains("https:") && !page.contains("src="));
}

#[test]
fn text_from_a_model_stays_text_and_every_run_is_the_same() {
    let comment = "act.level; -- <img>\x1b[2J\u{9b}\u{202e}";
    let folder = folder(&[("plant.aadl", &PLANT.replace("act.level;", comment))]);
    for (format, shown) in [
        ("human", "<img>\u{fffd}[2J"),
        ("html", "&#60;img&#62;\u{fffd}[2J"),
        ("json", ""),
        ("sarif", ""),
    ] {
        let report = || run(&folder, &format!("{LOOSE} --format {format}")).out;
        let first = report();
        assert!(first.contains(shown), "{first}");
        assert!(!first.contains(['\x1b', '\u{9b}', '\u{202e}']), "{format}");
        assert_eq!(first, report());
    }
}
