//! The lexer and the parser: what they accept, what they say, and what survives an error.

use std::collections::HashSet;

use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::source::{FileId, SourceFile, Span};
use aadl_equiv::syntax::ast::*;
use aadl_equiv::syntax::{self, MAX_DIAGNOSTICS, MAX_NESTING, TokenKind};
use itertools::Itertools;

const V2: &str = include_str!("syntax/v2.aadl.txt");
const V1: &str = include_str!("syntax/v1.aadl.txt");

fn parse(text: &str) -> (File, Vec<Diagnostic>) {
    syntax::parse(FileId(0), text)
}

/// Parses text about which there is nothing to say.
fn clean(text: &str) -> File {
    let (file, diagnostics) = parse(text);
    assert!(diagnostics.is_empty(), "{}", report(text));
    file
}

fn classifiers(file: &File) -> impl Iterator<Item = &Classifier> {
    file.packages.iter().flat_map(|package| &package.sections).flat_map(|part| &part.classifiers)
}

fn implementation<'a>(file: &'a File, name: &str) -> &'a Classifier {
    let is_named =
        |found: &&Classifier| found.implementation.as_ref().is_some_and(|it| it.is(name));
    classifiers(file).find(is_named).unwrap()
}

fn with_value(value: &str) -> String {
    format!("package P public data D properties X => {value}; end D; end P;")
}

fn value(text: &str) -> ValueKind {
    let file = clean(&with_value(text));
    file.packages[0].sections[0].classifiers[0].properties[0].values[0].value.kind.clone()
}

/// One line for each diagnostic, with the text that it points at.
fn report(text: &str) -> String {
    let source = SourceFile::new("", text);
    let line = |diagnostic: &Diagnostic| {
        let span = diagnostic.span.unwrap();
        let (line, marked) = (source.position(span.start).line, &text[span.range()]);
        format!("{:?} at {line} «{marked}»: {}", diagnostic.severity, diagnostic.message)
    };
    parse(text).1.iter().map(line).join("\n")
}

#[test]
fn each_dialect_parses_whole_and_is_recognised() {
    assert_eq!(clean(V2).dialect, Dialect::V2);
    assert_eq!(clean(V1).dialect, Dialect::V1);
    assert_eq!(clean("").dialect, Dialect::V2);
}

#[test]
fn v1_arrows_keep_their_timing() {
    let file = clean(V1);
    let connections = &implementation(&file, "wired").connections;
    let arrows = connections.iter().map(|connection| connection.ends.as_ref().unwrap().arrow);
    use Arrow::*;
    assert_eq!(
        arrows.collect_vec(),
        [Immediate, Directed, Directed, Bidirectional, Directed, Delayed]
    );
}

#[test]
fn a_word_that_one_dialect_reserves_is_a_name_in_the_other() {
    clean("data virtual features feature: in data port self; with: out event port; end virtual;");
    clean("package server public data value features refines: feature; end value; end server;");
}

#[test]
fn names_ignore_case_and_keep_their_spelling() {
    let names = ["Wheel_Speed_Sensor_Front_Left", "WHEEL_SPEED_SENSOR_FRONT_LEFT", "a_", "A_", "a"];
    let distinct: HashSet<Name> = names.into_iter().map(Name::new).collect();
    assert_eq!(distinct.len(), 3);
    assert_eq!(distinct.get(&Name::new("A_")).unwrap().as_str(), "a_");
    assert!(Name::new("a") < Name::new("B"));
}

#[test]
fn numbers_have_their_value_in_every_notation() {
    use Number::{Integer, Real};
    for (text, expected) in [
        ("1_000", Integer(1000)),
        ("-2e3", Integer(-2000)),
        ("16#fF#", Integer(255)),
        ("2#1#e64", Integer(1 << 64)),
        ("1e30", Real(1e30)),
        ("1.5E-1", Real(0.15)),
        ("16#F.8#e1", Real(248.0)),
    ] {
        assert!(
            matches!(value(text), ValueKind::Number(found, None) if found == expected),
            "{text}"
        );
    }
    for text in ["1e999", "17#1#", "2#2#", "1e99999999999"] {
        assert!(report(&with_value(text)).contains("expected a number"), "{text}");
    }
}

#[test]
fn strings_take_both_kinds_of_escape() {
    for (text, expected) in [
        (r#""a ""b"" -- c""#, r#"a "b" -- c"#),
        (r#""a \"b\"; c""#, r#"a "b"; c"#),
        (r#""C:\new\""#, r"C:\new\"),
        ("'a\r\nb'", "a\nb"),
        (r#""""#, ""),
    ] {
        assert!(matches!(value(text), ValueKind::String(found) if &*found == expected), "{text}");
    }
}

#[test]
fn and_binds_tighter_than_or() {
    let ValueKind::Or(terms) = value("not a and (b) or true") else { panic!("no `or` at the top") };
    let ValueKind::And(factors) = &terms[0].kind else { panic!("no `and` below it") };
    assert!(matches!(
        (&factors[0].kind, &factors[1].kind),
        (ValueKind::Not(_), ValueKind::Named(_))
    ));
}

#[test]
fn modes_attach_to_their_value_wherever_they_are_written() {
    for (text, expected) in [
        ("1 in modes (a, b), 2", vec![2, 0]),
        ("(1 in modes (a), 2 in modes (b))", vec![1, 1]),
        ("(1, 2) in modes (a)", vec![1]),
        ("1 applies to x in modes (a)", vec![1]),
    ] {
        let file = clean(&with_value(text));
        let values = &classifiers(&file).next().unwrap().properties[0].values;
        assert_eq!(
            values.iter().map(|value| value.in_modes.len()).collect_vec(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn spans_show_an_editor_where_to_write() {
    let text = "package P public with A::B; system implementation S.i subcomponents \
                a: bus B in modes (m); b: bus {X => 1;}; properties none; end S.i; end P;";
    let file = clean(text);
    let at = |span: Span| &text[span.range()];
    let (section, system) = (&file.packages[0].sections[0], implementation(&file, "i"));
    let [bare, braced] = &system.subcomponents[..] else { panic!("not two subcomponents") };
    assert_eq!((at(section.keyword), at(section.withs[0].span)), ("public", "with A::B;"));
    assert_eq!(at(bare.span), "a: bus B in modes (m);");
    assert!(text[..bare.properties.span.start as usize].ends_with("a: bus B"));
    assert_eq!((at(bare.properties.span), at(braced.properties.span)), ("", "{X => 1;}"));
    assert_eq!(at(system.properties_section.unwrap()), "properties none;");
    assert_eq!((at(system.name_span()), at(system.end)), ("S.i", "end S.i;"));
}

#[test]
fn the_way_a_file_was_saved_changes_no_token() {
    let kinds = |bytes: &[u8]| {
        let text = SourceFile::decode("", bytes).text;
        clean(&text);
        let kinds = syntax::tokens(&text).map(|token| token.kind);
        kinds.filter(|&kind| kind != TokenKind::Comment).collect_vec()
    };
    let marked = format!("\u{FEFF}{V2}");
    for saved in [
        V2.replace('\n', "\r\n").into_bytes(),
        V2.replace('\n', "\r").into_bytes(),
        V2.to_uppercase().replace("  ", "\t").trim_end().into(),
        [b"-- caf\xE9\n", V2.as_bytes()].concat(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.clone().into_bytes(),
    ] {
        assert_eq!(kinds(&saved), kinds(V2.as_bytes()));
    }
    clean(&marked);
}

#[test]
fn one_run_reports_every_error_and_keeps_the_rest() {
    let text = r#"package P public
      with Chaotic
      thread Broken
      features
        a: in data port
        b: in event;
        c in event port;
        port: out event port;
        d: out event port;
      properties
        Period => 10
        Source_Name => "open;
        Deadline =>
        Source_Text => ("x");
        Priority => 1, 2;
      end Broken;
      thread Sound end Sound;
      thred Lost features x: in event port; end Lost;
      process implementation App.i
      subcomponents
        t: thread Sound {Priority => 1;
        u: thread Sound £;
      conections
        c0: port t.a -> u.a;
      connections
        c1: port t.a -> u.a
        c2: port t.a ->> u.a;
        c3: port t.a -> u.a;
      features
        x: in event port;
      system Last end Last;
    end P;"#;
    insta::assert_snapshot!(report(text));
    let file = parse(text).0;
    let damage = classifiers(&file).map(|it| (it.type_name.as_str(), it.damaged)).collect_vec();
    assert_eq!(damage, [("Broken", true), ("Sound", false), ("App", true), ("Last", false)]);
    let features = &classifiers(&file).next().unwrap().features;
    assert_eq!(features.iter().map(|feature| &feature.name).join(" "), "a d");
    let connections = &implementation(&file, "i").connections;
    assert_eq!(connections.iter().flat_map(|connection| &connection.name).join(" "), "c1 c3");
}

#[test]
fn plain_bends_of_the_standard_are_warnings() {
    let text = "package P
      with Chaotic;
      thread two__words
      properties
        Period => 1 ms;
      features
        source: refined to out event port {Urgency => 1};
      flows
      end Other;
      process implementation App.i
      connections
        port a.x -> b.x {};
        old: data port a.y -> b.y;
      end App.i;
    end P;";
    insta::assert_snapshot!(report(text));
    assert!(classifiers(&parse(text).0).all(|classifier| !classifier.damaged));
}

#[test]
fn a_classifier_that_ends_too_soon_is_damaged() {
    let file = parse("package P public thread T end T; features a: in event port; end T; end P;").0;
    assert!(classifiers(&file).next().unwrap().damaged);
}

#[test]
fn a_half_typed_member_gives_one_error_and_loses_no_classifier() {
    for model in [V1, V2] {
        let count = classifiers(&clean(model)).count();
        let is_member = |line: &&str| line.starts_with("    ") && line.ends_with(';');
        for line in model.lines().filter(is_member) {
            for token in syntax::tokens(line).collect_vec().iter().rev().skip(1) {
                let typed = &line[..token.end as usize];
                let text = model.replacen(&format!("\n{line}\n"), &format!("\n{typed}\n"), 1);
                let (file, diagnostics) = parse(&text);
                let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
                assert_eq!(errors, 1, "{typed}\n{}", report(&text));
                assert_eq!(classifiers(&file).count(), count, "{typed}");
                let sets = file.property_sets.iter().map(|set| set.damaged);
                let marks = classifiers(&file).map(|classifier| classifier.damaged).chain(sets);
                assert_eq!(marks.filter(|&damaged| damaged).count(), 1, "{typed}");
            }
        }
    }
}

#[test]
fn a_cut_off_package_is_an_error() {
    let package = V2[V2.find("package").unwrap()..].trim_end();
    for token in syntax::tokens(package).filter(|token| token.start > 0) {
        let text = &package[..token.start as usize];
        let errors = parse(text).1.iter().filter(|diagnostic| diagnostic.is_error()).count();
        assert!((1..=2).contains(&errors), "{text}\n{}", report(text));
    }
}

#[test]
fn mutated_models_give_diagnostics_within_the_file() {
    let mut random = fastrand::Rng::with_seed(1);
    for model in [V1, V2] {
        let words = syntax::tokens(model).map(|it| &model[it.start as usize..it.end as usize]);
        let words = words.chain(["\"", "'", "é", "\\", "{**", "\0"]).collect_vec();
        for _ in 0..200 {
            let mut mutant = words[..words.len() - 6].to_vec();
            for _ in 0..random.usize(1..30) {
                let at = random.usize(..mutant.len());
                mutant[at] = if random.bool() { "" } else { words[random.usize(..words.len())] };
            }
            let text = mutant.join(if random.bool() { "\n" } else { " " });
            for diagnostic in parse(&text).1 {
                assert!(text.get(diagnostic.span.unwrap().range()).is_some(), "{text}");
            }
        }
    }
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    let nest = |depth: usize| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    clean(&with_value(&nest(MAX_NESTING as usize)));
    clean(&with_value(&format!("a{}", " and a".repeat(20_000))));
    clean(&with_value(&format!("{}1", "-- comment\n".repeat(20_000))));
    for text in [
        with_value(&nest(MAX_NESTING as usize + 1)),
        with_value(&nest(20_000)),
        with_value(&"not ".repeat(20_000)),
        with_value(&"[a => ".repeat(20_000)),
        format!("property set S is X: type {} T; end S;", "list of ".repeat(20_000)),
        format!("data D extends E {} end D;", "(p => data E ".repeat(20_000)),
    ] {
        assert_eq!(parse(&text).1[0].code.name, "syntax-limit", "{text:.80}");
    }
}

#[test]
fn a_hopeless_file_is_given_up() {
    let (file, diagnostics) = parse(&format!("data D features\n{}end D;", "a: in;\n".repeat(5000)));
    assert_eq!(diagnostics.len(), MAX_DIAGNOSTICS + 1);
    assert_eq!(diagnostics[MAX_DIAGNOSTICS].code.name, "syntax-limit");
    assert!(classifiers(&file).all(|classifier| classifier.damaged));
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let text = String::from_utf8(vec![0; syntax::MAX_FILE_BYTES + 1]).unwrap();
    assert_eq!(parse(&text).1[0].message, "this file has more than 256 MiB");
}
