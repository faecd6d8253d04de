//! Where annotations are written, and how.

use aadl_equiv::analysis::{Options, Proposal, ProposedValue};
use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::repair::{declare_base, edited, edits};
use similar::TextDiff;

use super::{PLANT, added, fix, project, roots};

/// The lines that differ. The new text must pass `lint` as well as the old one does.
fn changes(old: &str, new: &str) -> String {
    let codes =
        |text| project(text).lint().iter().map(|it: &Diagnostic| it.code.name).collect::<Vec<_>>();
    assert!(codes(new).iter().all(|it| codes(old).contains(it)), "{:?} in\n{new}", codes(new));
    let diff = TextDiff::from_lines(old, new).unified_diff().context_radius(0).to_string();
    diff.lines().filter(|it| !it.starts_with('@')).collect::<Vec<_>>().join("\n")
}

fn fixed(text: &str) -> String {
    let (new, repair) = fix(text, &roots(), false);
    assert!(repair.after.comparisons[0].findings.is_empty(), "{new}");
    changes(text, &new)
}

fn proposed(text: &str, property: &'static str, value: ProposedValue, path: &str) -> String {
    let project = project(text);
    let checked = project.check(&roots(), &Options::default());
    let proposal = Proposal { property, value, path: path.to_owned() };
    changes(text, &edited(text, &edits(&project, &checked.designs[0], &[proposal]).unwrap()))
}

/// `PLANT` with a `with` clause, and with more at the end of the variant.
fn ending(more: &str) -> String {
    let text = PLANT.replace("public\n", "public\n  with Chaotic;\n");
    text.replace("  end Top.variant;", &format!("{more}\n  end Top.variant;"))
}

#[test]
fn a_new_section_follows_the_last_comment_and_brings_its_with() {
    let new = fix(PLANT, &roots(), false).0;
    assert!(new.contains("public\n  with Chaotic;\n"), "{new}");
    let end = "-- unordered\n  properties\n    Chaotic::InOrder => true applies to feed;\n  end";
    assert!(new.contains(end), "{new}");
}

#[test]
fn line_ends_and_tabs_are_the_files_own() {
    let lf = fix(PLANT, &roots(), false).0;
    for (from, to) in [("\n", "\r\n"), ("\n", "\r"), ("  ", "\t")] {
        assert_eq!(fix(&PLANT.replace(from, to), &roots(), false).0, lf.replace(from, to));
    }
    let one_line = PLANT.replace("-- unordered", "").replace('\n', " ");
    assert!(!fixed(&one_line).is_empty());
}

#[test]
fn the_section_goes_before_an_annex_and_replaces_none() {
    let new = fix(&ending("  annex Notes {** text **};"), &roots(), false).0;
    assert!(new.contains("applies to feed;\n  annex Notes"), "{new}");
    assert_eq!(
        fixed(&ending("  properties\n    none;")),
        "-    none;\n+    Chaotic::InOrder => true applies to feed;"
    );
}

#[test]
fn an_association_for_the_same_element_is_changed() {
    assert_eq!(
        fixed(&ending("  properties\n    chaotic::inorder => false applies to FEED; -- why")),
        "-    chaotic::inorder => false applies to FEED; -- why\n\
         +    chaotic::inorder => true applies to FEED; -- why"
    );
    for targets in ["feed, act", "act, feed"] {
        let text = ending(&format!(
            "  properties\n    Chaotic::LossTolerant => false applies to {targets};"
        ));
        assert_eq!(
            proposed(&text, "LossTolerant", ProposedValue::True, "feed")
                .split_once('\n')
                .unwrap()
                .1,
            "+    Chaotic::LossTolerant => false applies to act;\n\
             +    Chaotic::LossTolerant => true applies to feed;"
        );
    }
}

#[test]
fn a_list_keeps_its_items_wherever_they_are_written() {
    let own = ending("  properties\n    Chaotic::Removed => (\"old\" -- gone\n    );");
    assert!(
        proposed(&own, "Removed", ProposedValue::BasePaths(vec!["act".into()]), "")
            .ends_with("(\"old\", \"act\" -- gone")
    );
    let inherited = ending("")
        .replace("process Top end", "process Top properties Chaotic::Removed => (\"old\"); end");
    assert!(
        proposed(&inherited, "Removed", ProposedValue::BasePaths(vec!["act".into()]), "")
            .contains("=> (\"old\", \"act\");")
    );
}

#[test]
fn a_constant_is_respected() {
    let text = ending("").replace("; -- unordered", " {Chaotic::InOrder => constant false;};");
    assert_eq!(fix(&text, &roots(), false).0, text);
}

#[test]
fn a_nameless_connection_gets_a_name() {
    let text = ending("")
        .replace("feed: port sense.level -> act.level; ", "port sense.level -> act.level; ");
    let changes = fixed(&text);
    assert!(changes.contains("+    sense_level_to_act_level: port sense.level ->"), "{changes}");
    assert!(changes.contains("applies to sense_level_to_act_level;"), "{changes}");
}

#[test]
fn version_1_gets_no_with_and_its_own_values() {
    let text = PLANT
        .replace("package Plant\npublic\n", "")
        .replace("end Plant;\n", "")
        .replace(
            "feed: port sense.level -> act.level {Timing => Immediate;}",
            "data port sense.level -> act.level",
        )
        .replace("feed: port sense.level ->", "feed: data port sense.level ->>");
    assert_eq!(
        proposed(&text, "OrderIrrelevant", ProposedValue::Threads(vec!["sense".into()]), "act"),
        "+  properties\n+    Chaotic::OrderIrrelevant => (reference sense) applies to act;"
    );
    assert!(declared(&text).ends_with("Chaotic::Base => process Top.base;"));
}

fn declared(text: &str) -> String {
    let project = project(text);
    let [variant, base] = ["Top.variant", "Top.base"].map(|it| project.names().root(it).unwrap());
    changes(text, &edited(text, &declare_base(&project, variant, base)))
}

#[test]
fn a_base_is_declared_once_and_its_package_is_imported() {
    let redeclared = ending("  properties\n    Chaotic::Base => classifier (Top.variant);");
    assert!(declared(&redeclared).ends_with(";\n+    Chaotic::Base => classifier (Top.base);"));
    let apart = format!(
        "{}package Next\npublic\n  system Top end Top;\n  system implementation Top.variant\n  end Top.variant;\nend Next;\n",
        PLANT.replace("Top.variant", "Top.old")
    );
    assert_eq!(
        declared(&apart),
        "+  with Chaotic;\n+  with Plant;\n+  properties\n+    Chaotic::Base => classifier (Plant::Top.base);"
    );
}

#[test]
fn a_base_that_extends_the_variant_does_not_see_the_annotations() {
    let text = ending("  properties\n    Chaotic::Base => classifier (Top.base);")
        .replace("Top.base\n", "Top.old\n")
        .replace("end Top.base;", "end Top.old;")
        .replace(
            "end Plant;",
            "  process implementation Top.base extends Top.variant\n  properties\n    \
         Timing => Immediate applies to feed;\n  end Top.base;\nend Plant;",
        );
    insta::assert_snapshot!(fixed(&text));
}

#[test]
fn a_variant_inherits_what_its_parent_gets_unless_that_harms_it() {
    let with_child = |timing: &str| {
        let child = format!(
            "  process implementation Top.child extends Top.variant\n  properties\n    \
             Timing => {timing} applies to feed;\n  end Top.child;\nend Plant;"
        );
        let mut roots = roots();
        roots.variants.insert(0, "Top.child".to_owned());
        fix(&PLANT.replace("end Plant;", &child), &roots, false)
    };
    let (text, repair) = with_child("Sampled");
    assert_eq!(added(&repair), ["InOrder feed"]);
    assert!(repair.after.comparisons.iter().all(|it| it.findings.is_empty()), "{text}");
    let (text, repair) = with_child("Delayed");
    assert!(text.contains("Top.child extends Top.variant_shared"), "{text}");
    assert!(repair.after.comparisons[1].findings.is_empty());
}
