//! Errors, findings, quick fixes and verdicts.

use super::*;

#[test]
fn a_quick_fix_mends_the_finding_of_a_sample() {
    let (mut editor, _folder) = editing(&sample("anti-lock-brakes.aadl"), modern());
    assert!(editor.codes(FILE).contains(&"message-loss"));
    let finding = editor.diagnostics(FILE)[0].clone();
    let fix = editor.fixes(&finding).remove(0);
    assert_eq!(fix["title"], "Strengthen Brakes.per_wheel: Lossless on can");
    assert_eq!((&fix["isPreferred"], &fix["diagnostics"][0]), (&json!(true), &finding));
    editor.apply(&fix["edit"]);
    assert!(editor.diagnostics(FILE).iter().all(|it| it["severity"] != 1));
}

#[test]
fn a_finding_stands_in_the_variant_and_points_into_the_base() {
    let (editor, _folder) = editing(&PLANT.replace('\n', "\r\n"), modern());
    let shown = editor.diagnostics(FILE).iter().map(|it| {
        let related = list(&it["relatedInformation"]).iter().map(|it| {
            format!("  {}\n    {}\n", text(&it["message"]), editor.quote(&it["location"]["range"]))
        });
        let [code, message] = [&it["code"], &it["message"]].map(text);
        format!(
            "{code} at {}\n{message}\n{}",
            editor.quote(&it["range"]),
            related.collect::<String>()
        )
    });
    insta::assert_snapshot!(shown.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_tolerance_says_all_that_it_waives() {
    let model = PLANT
        .replace("end Top.single", "Timing => Immediate applies to app.feed; end Top.single")
        .replace("end Top.split", "Timing => Sampled applies to app.feed; end Top.split");
    let (mut editor, _folder) = editing(&model, modern());
    let fixes = editor.fixes(&editor.diagnostics(FILE)[0].clone());
    let title = "Tolerate in Top.split: ReorderTolerant on app.feed, \
                 which waives stale (sense, act) and reorder (sense, act)";
    let fix = fixes.iter().find(|it| it["title"] == title);
    editor.apply(&fix.unwrap_or_else(|| panic!("{:#?}", column(&fixes, "/title")))["edit"]);
    let lenses = editor.settle(FILE);
    assert_eq!(lenses[0]["command"]["title"], "equivalent against Plant::Top.single: 2 waived");
    let hover = editor.ask("hover", "Reorder|Tolerant");
    assert!(text(&hover["contents"]["value"]).contains("this waives:\n\n- `stale`"), "{hover}");
}

#[test]
fn a_design_can_declare_its_base() {
    let (mut editor, _folder) = editing(&PLANT.replace(BASE, ""), modern());
    assert_eq!(editor.codes(FILE), [""; 0]);
    let fixes = editor.ask("codeAction", "Top.sp|lit extends");
    assert_eq!(
        column(list(&fixes), "/title"),
        ["Declare Plant::Top.single as the base of this design"]
    );
    editor.apply(&fixes[0]["edit"]);
    assert_eq!(editor.codes(FILE), ["reorder"]);
}

#[test]
fn settings_add_pairs_and_a_wrong_root_is_reported() {
    let (mut editor, _folder) = editing(&PLANT.replace(BASE, ""), modern());
    let pair = |variant| json!({"base": "Top.single", "variant": variant});
    editor.settings = json!({"pairs": [pair("Top.split"), pair("Top.spilt")]});
    editor.notify("workspace/didChangeConfiguration", json!({"settings": null}));
    editor.until(|it| it.last_heard("window/showMessage").is_some());
    assert!(
        text(&editor.last_heard("window/showMessage").unwrap()["message"]).contains("`Top.spilt`")
    );
    editor.settle(FILE);
    assert_eq!(editor.codes(FILE), ["reorder"]);
}

#[test]
fn only_annotations_that_nothing_needs_are_greyed_out() {
    let annotations = "Chaotic::InOrder => true applies to app.feed;\n\
                       Chaotic::RateTolerant => true applies to app.act;\n\
                       Chaotic::Lossless => true applies to net;\n";
    let (mut editor, _folder) =
        editing(&PLANT.replace(BASE, &format!("{BASE}{annotations}")), modern());
    editor.until(|editor| editor.codes(FILE).len() >= 2);
    let greyed = editor.diagnostics(FILE).iter().filter(|it| it["tags"] == json!([1]));
    let greyed: Vec<_> = greyed.map(|it| editor.quote(&it["range"])).collect();
    assert_eq!(greyed, annotations.lines().skip(1).collect::<Vec<_>>());
}

#[test]
fn a_half_typed_line_is_one_error_and_no_verdict() {
    let (mut editor, _folder) = editing(PLANT, modern());
    editor.replace("    net: bus", "    spare: proc\n    net: bus");
    let lenses = editor.settle(FILE);
    assert_eq!(editor.codes(FILE).len(), 1, "{:#?}", editor.diagnostics(FILE));
    assert!(text(&lenses[0]["command"]["title"]).starts_with("not compared"));
}

#[test]
fn the_lens_opens_the_report_of_the_unsaved_text() {
    let (mut editor, _folder) = editing(PLANT, modern());
    let command = editor.settle(FILE)[0]["command"].clone();
    assert_eq!(command["title"], "different against Plant::Top.single: 1 reorder");
    let uri = editor.request("workspace/executeCommand", command).unwrap();
    assert_eq!(
        editor.last_heard("window/showDocument"),
        Some(&json!({"uri": uri, "external": true}))
    );
    let path = Path::new(&text(&uri)["file://".len()..]);
    assert!(fs::read_to_string(path).unwrap().contains("Top.split"));
    drop(editor);
    assert!(!path.exists());
}
